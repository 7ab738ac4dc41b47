import { createHash } from 'node:crypto';
import {
  CRDS,
  DEPLOYMENTS,
  NAMESPACES,
  SECRETS,
  type KubeObject,
  type KubernetesApi,
} from './client.js';

const BUILT_IN = {
  Namespace: NAMESPACES,
  Secret: SECRETS,
  ConfigMap: '/api/v1/configmaps',
  Service: '/api/v1/services',
  Deployment: DEPLOYMENTS,
  Job: '/apis/batch/v1/jobs',
  CustomResourceDefinition: CRDS,
};

export interface ObjectState {
  /** Differs when an object was deleted and made again. */
  uid: string;
  generation?: number;
  labels?: Record<string, string>;
  /** A digest of `data`, which has no generation. */
  data?: string;
  terminating?: true;
}

const isKubernetesOwn = (kind: string, { namespace, name }: KubeObject['metadata']) =>
  (namespace ?? name).startsWith('kube-') || (kind === 'Service' && name === 'kubernetes');

/** Whole objects by `Kind/namespace/name`, except those that Kubernetes keeps for itself. */
export async function clusterObjects(api: KubernetesApi): Promise<Map<string, KubeObject>> {
  const custom = (await api.list(CRDS)).map(({ spec: { group, names, versions } }) => {
    const version = versions.find(({ storage }: any) => storage).name;
    return [names.kind, `/apis/${group}/${version}/${names.plural}`] as [string, string];
  });
  const objects = new Map<string, KubeObject>();
  for (const [kind, collection] of [...Object.entries(BUILT_IN), ...custom]) {
    for (const object of await api.list(collection)) {
      const { metadata } = object;
      if (isKubernetesOwn(kind, metadata)) continue;
      objects.set([kind, metadata.namespace, metadata.name].filter(Boolean).join('/'), object);
    }
  }
  return objects;
}

/** The same objects, without statuses or anything else that changes by itself. */
export async function clusterSnapshot(api: KubernetesApi): Promise<Record<string, ObjectState>> {
  const objects: Record<string, ObjectState> = {};
  for (const [key, { metadata, data }] of await clusterObjects(api)) {
    objects[key] = {
      uid: metadata.uid,
      generation: metadata.generation,
      labels: metadata.labels,
      data: data && createHash('sha256').update(JSON.stringify(data)).digest('hex'),
      terminating: metadata.deletionTimestamp && true,
    };
  }
  return JSON.parse(JSON.stringify(objects));
}
