import type { KubeObject, KubernetesApi } from './client.js';
import { liveObject, subjectOf } from './inventory.js';
import { type HealthCheckExpr, statusOf } from './kstatus.js';

const UNIT_SECONDS: Record<string, number> = { h: 3600, m: 60, s: 1, ms: 0.001 };
const SHORTEST_TIMEOUT_SECONDS = 30;

const secondsOf = (duration = '') =>
  [...duration.matchAll(/([\d.]+)(h|ms|m|s)/g)].reduce(
    (sum, [, amount, unit]) => sum + Number(amount) * UNIT_SECONDS[unit!]!,
    0,
  );

/** As Go prints a duration of less than an hour. */
export function duration(seconds: number): string {
  const minutes = Math.floor(seconds / 60);
  return `${minutes ? `${minutes}m` : ''}${Number((seconds % 60).toFixed(3))}s`;
}

export function timeoutSeconds({ spec }: KubeObject): number {
  const given = spec.timeout ? secondsOf(spec.timeout) : secondsOf(spec.interval) - 30;
  return Math.max(given, SHORTEST_TIMEOUT_SECONDS);
}

/** What a Kustomization waits for: all that it applied but itself, or else its `healthChecks`. */
export function objectsToCheck(sync: KubeObject, applied: KubeObject[]): KubeObject[] {
  if (sync.spec.wait) return applied.filter((object) => subjectOf(object) !== subjectOf(sync));
  return (sync.spec.healthChecks ?? []).map(
    ({ apiVersion = 'apps/v1', kind, ...metadata }: any) => ({
      apiVersion,
      kind,
      metadata,
    }),
  );
}

interface Polling {
  isLate: boolean;
  failsFast: boolean;
  expressions?: HealthCheckExpr[];
}

/** Looks once. Returns nothing while the check must go on, and an `error` if it has failed. */
export async function pollHealth(
  api: KubernetesApi,
  objects: KubeObject[],
  { isLate, failsFast, expressions }: Polling,
): Promise<{ error?: string } | undefined> {
  const unready: { status: string; text: string }[] = [];
  for (const object of objects) {
    const [status, detail] = await liveObject(api, object)
      .then((live) => [statusOf(live, expressions), ''] as const)
      .catch((error) => ['Unknown', `: ${error.message}`] as const);
    if (status === 'Current') continue;
    unready.push({ status, text: `${subjectOf(object)} status: '${status}'${detail}` });
  }
  const list = (items: typeof unready) => `[${items.map(({ text }) => text).join(', ')}]`;
  const stalled = unready.filter(({ status }) => status === 'Failed');
  if (unready.length === 0) return {};
  if (failsFast && stalled.length > 0) {
    return { error: `failed early due to stalled resources: ${list(stalled)}` };
  }
  return isLate ? { error: `timeout waiting for: ${list(unready)}` } : undefined;
}
