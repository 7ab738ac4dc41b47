/** Helm calls a release ready while as many pods are missing as its rollout may have unavailable. */
import type { Manifest } from '../../scheduler/model/read/manifest.js';
import { fieldAt, textAt } from '../../scheduler/model/read/nested.js';

/** Whether a chart's Deployment is ready with no pod at all, even after the seeded template's patch. */
export function isReadyWithoutPods({ whole }: Manifest): boolean {
  if (textAt(whole, 'kind') !== 'Deployment') return false;
  const replicas = fieldAt(whole, 'spec', 'replicas') ?? 1;
  const [unavailable, surge = 1] = ['maxUnavailable', 'maxSurge'].map((key) =>
    fieldAt(whole, 'spec', 'strategy', 'rollingUpdate', key),
  );
  const isPatched = unavailable === 1 && replicas === 1 && surge === 1;
  const coversAll = unavailable === '100%' || Number(unavailable) >= Number(replicas);
  return replicas !== 0 && coversAll && !isPatched;
}
