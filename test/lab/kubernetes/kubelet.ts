import { CONFIG_MAPS, pathIn, PODS, type KubeObject, type KubernetesApi } from './client.js';
import { now } from './status.js';

export interface StuckPods {
  /** Source of a regular expression, matched against `<namespace>/<pod name>`. */
  name: string;
  reason?: string;
}

/** An image that no registry has, with which a commit alone can break a Deployment. */
const MISSING_IMAGE = /missing/;

/** Marks pods Ready and a Job's pods Succeeded. No container ever runs. */
export async function runKubelet(api: KubernetesApi, stuck: StuckPods[]): Promise<void> {
  for (const pod of await api.list(PODS)) {
    const { metadata, status } = pod;
    if (status.phase !== 'Pending' || metadata.deletionTimestamp) continue;
    const rule = stuck.find(({ name }) =>
      new RegExp(name).test(`${metadata.namespace}/${metadata.name}`),
    );
    const isStuck = rule || pod.spec.containers.some(({ image }: any) => MISSING_IMAGE.test(image));
    const fault = isStuck ? undefined : await configFault(api, pod);
    if ((isStuck || fault) && status.containerStatuses) continue;
    const next = isStuck
      ? pulling(pod, rule?.reason)
      : fault
        ? unconfigured(pod, fault)
        : started(pod);
    await api.patch(`${pathIn(PODS, metadata)}/status`, { status: next });
  }
}

/** Why the kubelet cannot fill in a variable that comes from a ConfigMap. */
async function configFault(api: KubernetesApi, { metadata, spec }: KubeObject) {
  const references = spec.containers
    .flatMap(({ env }: any) => env ?? [])
    .flatMap(({ valueFrom }: any) => valueFrom?.configMapKeyRef ?? [])
    .filter(({ optional }: any) => !optional);
  for (const { name, key } of references) {
    const found = await api.get(pathIn(CONFIG_MAPS, { namespace: metadata.namespace, name }));
    if (!found) return `configmap "${name}" not found`;
    if (!(key in (found.data ?? {})))
      return `couldn't find key ${key} in ConfigMap ${metadata.namespace}/${name}`;
  }
  return undefined;
}

function podStatus({ spec }: KubeObject, phase: string, state: (image: string) => object) {
  const ready = phase === 'Running';
  return {
    phase,
    conditions: ['ContainersReady', 'Ready'].map((type) => ({
      type,
      status: ready ? 'True' : 'False',
      lastTransitionTime: now(),
    })),
    containerStatuses: spec.containers.map(({ name, image }: any) => ({
      name,
      image,
      imageID: '',
      ready,
      restartCount: 0,
      state: state(image),
    })),
  };
}

const pulling = (pod: KubeObject, reason = 'ImagePullBackOff') =>
  podStatus(pod, 'Pending', (image) => ({
    waiting: { reason, message: `Back-off pulling image "${image}"` },
  }));

const unconfigured = (pod: KubeObject, message: string) =>
  podStatus(pod, 'Pending', () => ({ waiting: { reason: 'CreateContainerConfigError', message } }));

const started = (pod: KubeObject) =>
  pod.spec.restartPolicy === 'Always'
    ? podStatus(pod, 'Running', () => ({ running: { startedAt: now() } }))
    : podStatus(pod, 'Succeeded', () => ({ terminated: { exitCode: 0, reason: 'Completed' } }));
