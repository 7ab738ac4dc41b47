import { FLUX_NAMESPACE } from '../../constructs/layout.js';
import type { GitRepository, Kustomization } from '../clients/kinds.js';
import { commandLine } from '../command-line.js';
import { conditionOf, ok, type Verdict } from './verdict.js';

const kubectl = `kubectl --namespace ${FLUX_NAMESPACE}`;
const short = (revision = ''): string =>
  /[0-9a-f]{40}/.exec(revision)?.[0].slice(0, 7) ?? 'nothing';

/** Flux has fetched and applied `commit`, or where that is unknown, whatever it last fetched. */
export function judgeSync(
  name: string,
  source: GitRepository | undefined,
  sync: Kustomization | undefined,
  commit: string | undefined,
): Verdict {
  const fetched = source?.status?.artifact?.revision;
  const applied = sync?.status?.lastAppliedRevision;
  const look = `See \`${kubectl} logs deployment/source-controller\`, and the same of kustomize-controller.`;
  const behind = (
    verb: string,
    has: string | undefined,
    wanted: string | undefined,
  ): Verdict | undefined =>
    has?.endsWith(wanted ?? '')
      ? undefined
      : {
          state: 'pending',
          message: `Flux has ${verb} ${short(has)} for ${name}, not yet ${short(wanted)}.`,
          remedy: look,
        };
  return (
    faultOf(
      'GitRepository',
      name,
      source,
      `Check that the branch exists and that the scheduler's token can read it. To replace that, set KALYPSO_SCHEDULER_TOKEN and run \`${commandLine('up')}\`. Flux retries ever more slowly. To have it retry now, run \`${kubectl} annotate gitrepository ${name} --overwrite reconcile.fluxcd.io/requestedAt=$(date +%s)\`.`,
    ) ??
    behind('fetched', fetched, commit) ??
    faultOf(
      'Kustomization',
      name,
      sync,
      `Correct what it names and push. \`${commandLine('validate')}\` finds most such faults.`,
    ) ??
    behind('applied', applied, fetched) ??
    ok(`at ${short(applied)}`)
  );
}

function faultOf(
  kind: string,
  name: string,
  object: GitRepository | Kustomization | undefined,
  remedy: string,
): Verdict | undefined {
  const title = `${kind} ${name}`;
  const see = `See \`${kubectl} describe ${kind.toLowerCase()} ${name}\`.`;
  if (!object) return { state: 'pending', message: `${title} does not exist yet.`, remedy: see };
  if (object.spec.suspend) {
    const resume = `Run \`${kubectl} patch ${kind.toLowerCase()} ${name} --type merge --patch '{"spec":{"suspend":false}}'\`.`;
    return { state: 'stopped', message: `${title} is suspended.`, remedy: resume };
  }
  const ready = conditionOf(object);
  const isCurrent =
    (ready?.observedGeneration ?? object.status?.observedGeneration) === object.metadata.generation;
  if (isCurrent && ready?.status === 'True') return undefined;
  // A Kustomization says this until its source's first fetch.
  if (isCurrent && ready?.status === 'False' && !/artifact not found/i.test(ready.message ?? ''))
    return { state: 'failed', message: `${title}: ${ready.message ?? ''}`, remedy };
  return {
    state: 'pending',
    message: `${title}: ${ready?.message ?? 'Flux has not looked at it yet.'}`,
    remedy: see,
  };
}
