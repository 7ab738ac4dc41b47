import { isFault, promotedCommit } from '../health/index.js';
import type { Invocation } from '../base/invocation.js';
import { unlessHidden } from '../services/http.js';
import { readHealth } from '../fleet/status/read.js';
import { readSettings, requireComplete } from '../config/settings.js';

interface ListedEnvironment {
  readonly name: string;
  /** The commit of `main` that it is pinned to. */
  readonly commit: string | null;
  readonly healthy: boolean;
  readonly problem?: string;
}

export interface EnvironmentList {
  /** The chain, in promotion order. */
  readonly environments: readonly (ListedEnvironment & {
    /** Null for the last one, and where the link to the next is missing. */
    readonly next: string | null;
    /** Whether anything is promoted into it. Null where that cannot be read. */
    readonly linked: boolean | null;
    readonly reviewers: readonly string[];
    /** Whether GitHub requires each of them. Null where that cannot be read. */
    readonly reviewersRequired: boolean | null;
  })[];
  /** The names of the environments outside the chain. */
  readonly outside: readonly string[];
  /** The same environments, with their health. */
  readonly ephemeral: readonly ListedEnvironment[];
}

export async function listEnvironments(invocation: Invocation): Promise<EnvironmentList> {
  const { config } = requireComplete(readSettings(invocation));
  const { steps, view, promotion, unlisted } = await readHealth(invocation, config);
  const describe = async (name: string): Promise<ListedEnvironment> => {
    const faults = steps.filter((step) => isFault(step) && (step.environment ?? name) === name);
    const fault = faults.find(({ refusal }) => !refusal) ?? faults[0];
    return {
      name,
      commit: (view && (await unlessHidden(promotedCommit(view, name)))) ?? null,
      healthy: !fault,
      problem: fault && `${fault.title}: ${fault.message}`,
    };
  };
  const isLinked = (name: string): boolean | null =>
    !promotion || promotion.unverified.includes(name) ? null : !promotion.unlinked.includes(name);
  const chain = config.environments.filter(({ ephemeral }) => !ephemeral);
  const environments = chain.map(async ({ name, reviewers = [] }, index) => {
    const next = chain[index + 1]?.name;
    return {
      ...(await describe(name)),
      next: next !== undefined && isLinked(next) !== false ? next : null,
      linked: isLinked(name),
      reviewers,
      reviewersRequired: promotion ? !promotion.ungated.includes(name) : null,
    };
  });
  const listed = config.environments.filter(({ ephemeral }) => ephemeral).map(({ name }) => name);
  const outside = [...listed, ...unlisted];
  return {
    environments: await Promise.all(environments),
    outside,
    ephemeral: await Promise.all(outside.map(describe)),
  };
}
