import type { Entry, Source } from '../layer.js';
import type { SettingPath } from '../schema.js';
import { isBlank } from '../values.js';

/** The setting that each flag sets, by commander's name for the flag. */
export const FLAGS: Readonly<Record<string, SettingPath>> = {
  name: 'name',
  createCluster: 'cluster.create',
  clusterName: 'cluster.name',
  resourceGroup: 'cluster.resourceGroup',
  location: 'cluster.location',
  nodeCount: 'cluster.nodeCount',
  nodeSize: 'cluster.nodeSize',
  kubeContext: 'cluster.kubeContext',
  createRepos: 'repositories.create',
  controlPlaneRepo: 'repositories.controlPlane',
  gitopsRepo: 'repositories.gitops',
  seedEmpty: 'repositories.seedEmpty',
  org: 'github.org',
  githubOrg: 'github.org',
  environments: 'environments',
};

export function flagName(property: string): string {
  return `--${property.replace(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`)}`;
}

export function readFlags(flags: Record<string, unknown>): Source {
  const entries = Object.entries(FLAGS).map(([property, path]): Entry => ({
    path,
    value: flags[property],
    origin: () => flagName(property),
  }));
  return { entries: [...entries, ...useClusterEntries(flags.useCluster)] };
}

/** `--use-cluster <name>`, from `bootstrap.sh`, both names the cluster and says not to create it. */
function useClusterEntries(value: unknown): Entry[] {
  if (isBlank(value) || value === false) return [];
  const origin = (): string => '--use-cluster';
  return [
    { path: 'cluster.create', value: false, origin },
    { path: 'cluster.name', value: value === true ? undefined : value, origin },
  ];
}
