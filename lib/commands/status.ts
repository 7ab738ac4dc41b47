import { kubectlKustomize } from '../scheduler/index.js';
import { withCauses } from '../fleet/status/faults.js';
import { leadingFaults } from '../fleet/status/leading-faults.js';
import { storedTokenWarnings } from '../fleet/status/token.js';
import { type HealthLink, unhealthy } from '../health/index.js';
import { EXIT, type Problem } from '../base/errors.js';
import type { Invocation } from '../base/invocation.js';
import { type MemberHealth, readMembers } from '../fleet/members/health/index.js';
import { repositoriesOf } from '../services/github/repositories.js';
import { readHealth } from '../fleet/status/read.js';
import { readSettings, requireComplete } from '../config/settings.js';
import type { Warning } from '../base/io.js';

export interface StatusResult {
  readonly exitCode: number;
  readonly healthy: boolean;
  /** Each step from the cluster to each environment's members. */
  readonly links: readonly HealthLink[];
  readonly warnings: readonly Warning[];
  readonly errors: readonly Problem[];
}

export async function status(invocation: Invocation): Promise<StatusResult> {
  const { io } = invocation;
  const loaded = requireComplete(readSettings(invocation));
  const { config } = loaded;
  const health = await readHealth(invocation, config);
  const { links: reported, view, services, promotion, unlisted } = health;
  const model = { kustomize: kubectlKustomize(invocation.env, io.signal), signal: io.signal };
  const { gitops } = view?.repositories ?? (await repositoriesOf(config, services.github));
  const fleet = await readMembers(invocation, loaded, health, gitops, { allowsRollout: true });
  const links = withMembers(
    view ? await withCauses(reported, view, model) : reported,
    fleet.members,
  );
  const warnings = [
    ...(await storedTokenWarnings(loaded, health)),
    ...(promotion?.warnings ?? []),
    ...fleet.warnings,
  ];
  for (const one of warnings) io.tell({ type: 'warning', ...one });
  // An environment that the file does not list may be a teammate's experiment.
  const listed = links.filter(({ id }) => !unlisted.some((name) => id.startsWith(`${name}:`)));
  const errors = leadingFaults(listed, config.environments).map(unhealthy);
  for (const error of errors) io.tell({ type: 'error', ...error });
  const healthy = errors.length === 0;
  return { exitCode: healthy ? EXIT.done : EXIT.unhealthy, healthy, links, warnings, errors };
}

/** Each member comes before its environment's gate, because it knows more of what stops that. */
function withMembers(links: readonly HealthLink[], members: readonly MemberHealth[]): HealthLink[] {
  const all = [...links];
  for (const { name, environment, state, message, remedy } of members) {
    const prefix = `${environment}:`;
    const before = all.findLastIndex(({ id }) => id.startsWith(prefix) && id !== `${prefix}gate`);
    const link = { id: `${prefix}member:${name}`, title: `${prefix} member ${name}` };
    all.splice(before < 0 ? all.length : before + 1, 0, { ...link, state, message, remedy });
  }
  return all;
}
