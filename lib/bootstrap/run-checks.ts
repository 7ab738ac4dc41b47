import { recordAddress } from '../../constructs/terraform/state-addresses.js';
import { KalypsoError } from '../base/errors.js';
import { step, type Warning } from '../base/io.js';
import type { Settings } from '../config/load.js';
import { knownTokens } from '../services/credentials/tokens.js';
import { markedNamespaces } from './resources/cluster/namespaces-and-crds.js';
import { LiveInstallation } from './stack/live-installation.js';
import type { ManagedResource } from './resources/managed-resource.js';
import type { Installation } from './stack/installation.js';
import {
  type CheckReport,
  type NeededChange,
  runCheck,
  type StateEdit,
} from './preflight/check.js';
import type { CheckContext, ResourceReader } from './preflight/context.js';
import type { ClusterFacts, GitHubFacts } from './preflight/facts.js';

/** The services at one moment, which the checks found fit to work on. */
export interface Preflight {
  /** The installation with `edits` made to its state. */
  readonly live: LiveInstallation;
  readonly edits: readonly StateEdit[];
  readonly facts: GitHubFacts;
  readonly cluster: ClusterFacts;
  /** The resources outside state that are proven ours. */
  readonly imports: readonly ManagedResource[];
  readonly changes: readonly NeededChange[];
  readonly warnings: readonly Warning[];
  /** What the checks found out. The installation's settings have been amended with it. */
  readonly settings: Settings;
}

export interface PreflightOptions {
  /** The edits that the state is known to need. */
  readonly edits?: readonly StateEdit[];
  /** The environments that this run removes, because the file no longer lists them. */
  readonly dropped?: readonly string[];
}

/**
 * Runs the stack's checks, throws all problems together, and amends the settings with what was found.
 * If state has resources that are no longer ours, the checks run again on a copy without them.
 */
export async function preflight(
  saved: LiveInstallation,
  { edits = [], dropped = [] }: PreflightOptions = {},
): Promise<Preflight> {
  const { installation } = saved;
  const { io, target, missingPrerequisites } = installation;
  const forgotten = edits.flatMap(({ addresses }) => addresses);
  const edited = saved.state.untainted().without([...forgotten, ...forgotten.map(recordAddress)]);
  const live = new LiveInstallation(installation, edited, saved.record);
  const { value: facts, ...report } = await step(io, 'checks', 'Checks', async () => {
    const found = await runCheck(target.check(checkContext(live, dropped)));
    if (found.stateEdits.length === 0)
      requirePassed(installation, {
        ...found,
        problems: [...missingPrerequisites, ...found.problems],
      });
    return found;
  });
  if (report.stateEdits.length > 0)
    return preflight(saved, { edits: [...edits, ...report.stateEdits], dropped });
  if (!facts) throw new Error('The checks have ended early, and reported no problem.');
  installation.amend(report.settings);

  const { github, cluster } = facts;
  // The context is made again, because the settings have been amended.
  const tokens = await target.tokens(checkContext(live, dropped), github, installation.tokens);
  requirePassed(installation, tokens);
  installation.tokens = tokens.value;
  return {
    live,
    edits,
    facts: github,
    cluster,
    imports: [...github.imports, ...cluster.imports],
    changes: report.changes,
    warnings: [...report.warnings, ...(tokens.warnings ?? [])],
    settings: report.settings,
  };
}

/** The checks alone, for a command that plans nothing. */
export async function runChecksOf(installation: Installation): Promise<Preflight> {
  const state = await installation.stack.idleState();
  return preflight(new LiveInstallation(installation, state, installation.journal.record));
}

export function checkContext(
  live: LiveInstallation,
  dropped: readonly string[] = [],
): CheckContext {
  const { installation, state } = live;
  const { io, invocation, connection, cluster, loaded } = installation;
  const { env, options } = invocation;
  return {
    ...connection,
    io,
    env,
    config: loaded.config,
    given: loaded.given,
    cluster,
    state,
    live: readerOf(live),
    imports: [],
    dropped,
    tokens: knownTokens(env, state),
    allowDestroy: options.allowDestroy === true,
    storeMainToken: options.storeMainToken === true,
  };
}

function readerOf(live: LiveInstallation): ResourceReader {
  const { inState, untracked, resources, record, cluster, kinds } = live;
  return {
    ...{ inState, untracked, resources, record, cluster },
    repository: (role) => live.repository(role),
    look: (resource) => live.look(resource),
    kubernetes: (location) => live.kubernetes(location),
    useCluster: (location, kubernetes) => live.useCluster(location, kubernetes),
    describe: (resource) => kinds.describe(resource),
    async contentOf(resource) {
      const kind = kinds.of(resource);
      const found = await kind.find(resource, live);
      return found === undefined ? undefined : kind.contentOf?.(found);
    },
    markedNamespaces: () => markedNamespaces(live),
  };
}

/** Tells the warnings, and throws the problems together. */
export function requirePassed(
  installation: Installation,
  { warnings = [], problems = [] }: Partial<CheckReport<unknown>>,
): void {
  for (const warning of warnings) installation.warnOnce(warning);
  if (problems.length > 0) throw new KalypsoError(problems);
}
