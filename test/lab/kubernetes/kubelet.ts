import { pathIn, PODS, type KubeObject, type KubernetesApi } from './client.js';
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
    if (isStuck && status.containerStatuses) continue;
    const next = isStuck ? waiting(pod, rule?.reason) : started(pod);
    await api.patch(`${pathIn(PODS, metadata)}/status`, { status: next });
  }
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

const waiting = (pod: KubeObject, reason = 'ImagePullBackOff') =>
  podStatus(pod, 'Pending', (image) => ({
    waiting: { reason, message: `Back-off pulling image "${image}"` },
  }));

const started = (pod: KubeObject) =>
  pod.spec.restartPolicy === 'Always'
    ? podStatus(pod, 'Running', () => ({ running: { startedAt: now() } }))
    : podStatus(pod, 'Succeeded', () => ({ terminated: { exitCode: 0, reason: 'Completed' } }));
