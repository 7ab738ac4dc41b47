/** The scheduler gives an environment a namespace and Flux objects of its name, and would take over someone else's. */
import { FLUX_NAMESPACE, MAIN_BRANCH, SCHEDULER_SECRET } from '../../../../constructs/layout.js';
import type { Problem } from '../../../base/errors.js';
import type { Kubernetes } from '../../../services/kubernetes/client.js';
import * as kinds from '../../../services/kubernetes/kinds.js';
import { stillTerminating } from '../../resources/cluster/terminating.js';
import { problem, type SyncCheck } from '../check.js';
import type { CheckContext } from '../context.js';

/** The names that are in use in a cluster. */
export interface NamesInUse {
  readonly namespaces: ReadonlyMap<string, 'ours' | 'theirs'>;
  /** Why each namespace that is being deleted is still there. */
  readonly terminating: ReadonlyMap<string, Problem>;
  /** The Flux objects that are not the scheduler's. */
  readonly foreignSyncs: readonly string[];
  readonly crds: readonly string[];
}

export async function readNamesInUse(
  { live }: CheckContext,
  kubernetes: Kubernetes,
): Promise<NamesInUse> {
  const [all, marked, crds, syncs, sources] = await Promise.all([
    kubernetes.metadata(kinds.NAMESPACES),
    live.markedNamespaces(),
    kubernetes.metadata(kinds.CRDS),
    kubernetes.list<kinds.Kustomization>(kinds.KUSTOMIZATIONS, FLUX_NAMESPACE),
    kubernetes.list<kinds.GitRepository>(kinds.GIT_REPOSITORIES, FLUX_NAMESPACE),
  ]);
  const namespaces = new Map<string, 'ours' | 'theirs'>();
  const terminating = new Map<string, Problem>();
  for (const { name, deletionTimestamp } of all) {
    namespaces.set(name, marked.some((one) => one.name === name) ? 'ours' : 'theirs');
    const leaving = deletionTimestamp && (await kubernetes.get(kinds.NAMESPACES, undefined, name));
    if (leaving) terminating.set(name, stillTerminating(leaving));
  }
  // The scheduler makes a source with its own secret, and a Kustomization of the same name.
  const isSchedulers = (name: string): boolean =>
    sources.find((one) => one.metadata.name === name)?.spec.secretRef?.name === SCHEDULER_SECRET &&
    (syncs.find((one) => one.metadata.name === name)?.spec.sourceRef.name ?? name) === name;
  const foreignSyncs = [...syncs, ...sources]
    .map(({ metadata }) => metadata.name)
    .filter((name) => !isSchedulers(name));
  return { namespaces, terminating, foreignSyncs, crds: crds.map(({ name }) => name) };
}

/**
 * The names of arriving environments are free. `inUse` is missing for a cluster that is yet to be
 * made. Only the environments in `mayReuse` may have a namespace that is not proven ours.
 */
export function* checkEnvironmentNames(
  inUse: NamesInUse | undefined,
  arriving: readonly string[],
  mayReuse: readonly string[],
): SyncCheck {
  for (const name of arriving) {
    const rename = `Name the environment otherwise, such as ${name.slice(0, 17)}env.`;
    const sync = [name, `${name}-${MAIN_BRANCH}`].find((one) => inUse?.foreignSyncs.includes(one));
    if (sync) {
      const message = `Flux already has a sync named ${sync}, which the scheduler would overwrite for the environment ${name}.`;
      yield problem('NAMESPACE_TAKEN', message, rename);
    }
    const namespace = inUse?.namespaces.get(name);
    if (namespace === undefined) yield { change: { type: 'create-namespace', name } };
    const terminating = inUse?.terminating.get(name);
    if (terminating) yield problem('NAMESPACE_TAKEN', terminating.message, terminating.remedy);
    else if (namespace === 'theirs' && !mayReuse.includes(name)) {
      const message = `The cluster already has a namespace ${name}, and an environment needs one of its own name.`;
      yield problem('NAMESPACE_TAKEN', message, rename);
    }
  }
}
