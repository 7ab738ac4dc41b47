import { type Layout, README, README_TEXT } from '../../../lib/scheduler/model/schedule/files.js';
import type { KubeObject } from './client.js';

const FILE_OF = {
  reconcilerManifests: 'reconciler',
  namespaceManifests: 'namespace',
  configManifests: 'platform-config',
};

/** The scheduler writes every AssignmentPackage of the namespace, whoever has made it. */
export function withPackages(layout: Layout, packages: KubeObject[]): Layout {
  const clusterTypes = new Set(layout.clusterTypes);
  const folders = new Set(layout.folders);
  const files = new Map(layout.files);
  for (const { metadata, spec = {} } of packages) {
    const { 'cluster-type': clusterType, 'deployment-target': target } = metadata.labels ?? {};
    clusterTypes.add(clusterType);
    folders.add(`${clusterType}/${target}`);
    files.set(`${clusterType}/${README}`, README_TEXT);
    for (const [field, name] of Object.entries(FILE_OF)) {
      const text = (spec[field] ?? []).join('---\n');
      const extension = spec[`${field}ContentType`] === 'sh' ? 'sh' : 'yaml';
      if (text || field !== 'configManifests')
        files.set(`${clusterType}/${target}/${name}.${extension}`, text);
    }
  }
  return { clusterTypes, folders, files };
}
