import { isFault, promotedCommit } from '../health/index.js';
import type { Invocation } from '../installation/invocation.js';
import { readHealth } from '../health/read.js';
import { readSettings, requireComplete } from '../installation/settings.js';

export interface EnvironmentList {
  /** The chain, in promotion order. */
  readonly environments: readonly {
    readonly name: string;
    readonly next: string | null;
    readonly reviewers: readonly string[];
    /** The commit of `main` that it is pinned to. */
    readonly commit: string | null;
    readonly healthy: boolean;
    readonly problem?: string;
  }[];
  readonly outside: readonly string[];
}

export async function listEnvironments(invocation: Invocation): Promise<EnvironmentList> {
  const { config } = requireComplete(readSettings(invocation));
  const { links, view } = await readHealth(invocation, config);
  const chain = config.environments.filter(({ ephemeral }) => !ephemeral);
  const declared = (await view?.declared(config.scheduler.namespace)) ?? [];
  const outside = [
    ...new Set([...config.environments.map(({ name }) => name), ...declared]),
  ].filter((name) => !chain.some((one) => one.name === name));
  const environments = await Promise.all(
    chain.map(async ({ name, reviewers = [] }, index) => {
      const fault = links
        .filter(({ id }) => !id.includes(':') || id.startsWith(`${name}:`))
        .find(isFault);
      return {
        name,
        next: chain[index + 1]?.name ?? null,
        reviewers,
        commit: (view && (await promotedCommit(view, name))) ?? null,
        healthy: !fault,
        problem: fault && `${fault.title}: ${fault.message}`,
      };
    }),
  );
  return { environments, outside };
}
