import type { LoggedRequest, ServiceName } from '../lab/traffic.js';
import { mask } from './mask.js';

export interface Write {
  service: ServiceName;
  /** The same in every run, whatever order Terraform takes. */
  key: string;
  /** How many requests with this key come before it. */
  earlier: number;
}

const READS_BY_POST: Partial<Record<ServiceName, RegExp>> = {
  azure: /\/token$|\/list\w*Credentials?$/i,
  kubernetes: /^\/apis\/auth(oriz|entic)ation\.k8s\.io\/|\/token$/,
  git: /\/git-upload-pack$/,
};
/** Helm names itself when it writes a record, and leaves Go's default for a chart's objects. */
const HELM_AGENT = /helm|^Go-http-client/i;
const HELM_RECORD = /sh\.helm\.release\.v1\.(\S+)\.v\d+/;

export function keyOf(request: Omit<LoggedRequest, 'status'>): string {
  const { service, method, subject } = request;
  const path = decodeURIComponent(request.path).replace(
    /^\/repositories\/\d+/,
    '/repositories/<id>',
  );
  return mask([service, method, path, subject].filter(Boolean).join(' '));
}

function isWrite({ service, method, path, query }: LoggedRequest): boolean {
  if (['GET', 'HEAD'].includes(method) || query.includes('dryRun=')) return false;
  return !READS_BY_POST[service]?.test(path);
}

/** The writes in the log of a clean run. A request that the service refused changed nothing. */
export function writesIn(log: LoggedRequest[]): Write[] {
  const attempts = log.filter(isWrite);
  const performed = attempts.filter(({ status }) => status < 400);
  const represented = innerChartObjects(performed);
  return performed
    .filter((request) => !represented.includes(request))
    .map((request) => {
      const key = keyOf(request);
      const before = attempts.slice(0, attempts.indexOf(request));
      const earlier = before.filter((other) => keyOf(other) === key).length;
      return { service: request.service, key, earlier };
    });
}

/** Helm treats every object of a chart alike, so the first and the last stand for the others. */
function innerChartObjects(writes: LoggedRequest[]): LoggedRequest[] {
  const byRelease = new Map<string, LoggedRequest[]>();
  let objects: LoggedRequest[] = [];
  for (const request of writes) {
    if (request.service !== 'kubernetes' || !HELM_AGENT.test(request.agent ?? '')) continue;
    const release = HELM_RECORD.exec(keyOf(request))?.[1];
    if (!release) {
      objects.push(request);
      continue;
    }
    // Helm ends each phase by writing the release's record.
    byRelease.set(release, [...(byRelease.get(release) ?? []), ...objects]);
    objects = [];
  }
  return [...byRelease.values()].flatMap((all) => all.slice(1, -1));
}
