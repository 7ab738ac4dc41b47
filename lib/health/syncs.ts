import { CONTROL_PLANE_SOURCE } from '../../constructs/layout.js';
import type { GitRepository, Kustomization } from '../services/kubernetes/kinds.js';
import { commandLine } from '../base/command-line.js';
import { shortId } from '../base/words.js';
import type { Config } from '../config/load.js';
import { restartScheduler } from './deployments.js';
import { judgeFluxObject, KUBECTL } from './flux-object.js';
import { changedAt, latest, ok, type Verdict } from './verdict.js';

/** The commit in one of Flux's revisions, such as `main@sha1:…`. */
function short(revision = ''): string {
  const commit = /[0-9a-f]{40}/.exec(revision)?.[0];
  return commit ? shortId(commit) : 'nothing';
}

export interface Wanted {
  /** If the commit is unknown, the one that Flux last fetched is accepted. */
  readonly commit?: string;
  /** When that commit was made, if Flux has not fetched it. */
  readonly committedAt?: number;
  /** When the scheduler was asked for the source and the sync. Set only until it has made them. */
  readonly requestedAt?: number;
}

/** Flux has fetched and applied the commit that is wanted. */
export function judgeSync(
  name: string,
  source: GitRepository | undefined,
  sync: Kustomization | undefined,
  { commit, committedAt, requestedAt }: Wanted,
  scheduler: Config['scheduler'],
): Verdict {
  const faultOf = (
    kind: string,
    object: GitRepository | Kustomization | undefined,
    remedy: string,
  ): Verdict | undefined => {
    if (!object) return { ...missing(`${kind} ${name}`, name, scheduler), since: requestedAt };
    const verdict = judgeFluxObject({ kind, name }, object, remedy);
    return verdict.state === 'ok' ? undefined : verdict;
  };
  const fetched = source?.status?.artifact?.revision;
  const applied = sync?.status?.lastAppliedRevision;
  const look = `See \`${KUBECTL} logs deployment/source-controller\`, and the same of kustomize-controller.`;
  const behind = (
    verb: string,
    has: string | undefined,
    wanted: string | undefined,
    since: number | undefined,
  ): Verdict | undefined =>
    has?.endsWith(wanted ?? '')
      ? undefined
      : {
          state: 'pending',
          message: `Flux has ${verb} ${short(has)} for ${name}, not yet ${short(wanted)}.`,
          remedy: look,
          since,
        };
  return (
    faultOf(
      'GitRepository',
      source,
      `Check that the branch exists and that the scheduler's token can read it. To replace that, set KALYPSO_SCHEDULER_TOKEN and run \`${commandLine('up')}\`. Flux retries ever more slowly. To have it retry now, run \`${KUBECTL} annotate gitrepository ${name} --overwrite reconcile.fluxcd.io/requestedAt=$(date +%s)\`.`,
    ) ??
    behind('fetched', fetched, commit, committedAt ?? (source && changedAt(source))) ??
    faultOf(
      'Kustomization',
      sync,
      `Correct what it names and push. \`${commandLine('validate')}\` finds most such faults.`,
    ) ??
    behind('applied', applied, fetched, latest(source?.status?.artifact?.lastUpdateTime)) ??
    ok(`at ${short(applied)}`)
  );
}

/** The sync of main comes with the scheduler's release, and the scheduler makes the others. */
function missing(title: string, name: string, scheduler: Config['scheduler']): Verdict {
  if (name !== CONTROL_PLANE_SOURCE) {
    const remedy = `The scheduler creates this object. If someone deleted the object, run ${restartScheduler(scheduler.namespace)}.`;
    return { state: 'pending', message: `${title} does not exist yet.`, remedy };
  }
  const remedy =
    scheduler.install === false
      ? "Upgrade the scheduler's Helm release, which restores it."
      : `\`${commandLine('up')}\` restores it.`;
  return { state: 'stopped', message: `${title} does not exist.`, remedy };
}
