/** What members mean for the removal of an environment. */
import { commandLine } from '../../../base/command-line.js';
import { messageOf, refuse } from '../../../base/errors.js';
import type { Kept } from '../../../bootstrap/remove/kept.js';
import type { FindUsers } from '../../../bootstrap/remove/users.js';
import type { LiveResources } from '../../../bootstrap/resources/live-resources.js';
import { damagedRegistration } from '../../../services/github/registrations.js';
import { readReports } from '../health/reports.js';
import { type Reader, readMemberClusters } from '../member-clusters.js';
import { formerMembers } from '../removed-members.js';
import { readTargets, type Target } from '../resources/targets.js';
import { keptTarget, whySourceStays } from './left-on-members.js';
import { fullName } from '../../../../constructs/github/repository-address.js';
import { registeredMembers } from './registered.js';

/** Refuses while a member serves one of the environments. Workloads that stay keep their branches. */
export const findWorkloads: FindUsers = async (installation, live, environments) => {
  for (const environment of environments) await requireUnserved(live, environment);
  const left = await Promise.all(
    environments.map((name) => leftOfEnvironment(installation, live, name)),
  );
  const targets = left.flatMap((one) => one.targets);
  return {
    kept: left.flatMap(({ kept }) => kept),
    whyInUse: (resource) => whySourceStays(resource, targets),
  };
};

/** Without its environment a member would sync a branch that is gone or abandoned. */
async function requireUnserved(live: LiveResources, environment: string): Promise<void> {
  const gitops = live.repository('gitops');
  const { members, areHidden } = await registeredMembers(live);
  if (areHidden) {
    refuse(
      'ENVIRONMENT_IN_USE',
      `A member may serve ${environment}: this token may not list the variables of ${fullName(gitops)}.`,
      'Use a token that may read and write its variables.',
    );
  }
  const registered = members.map(({ name, registration }) => {
    if (registration) return { name, ...registration };
    const { message, remedy } = damagedRegistration(gitops, name);
    return refuse('ENVIRONMENT_IN_USE', `${name} may serve ${environment}. ${message}`, remedy);
  });
  const serving = [...registered, ...live.config.members].filter(({ environments }) =>
    environments.includes(environment),
  );
  const commands = serving.map(({ name, environments }) => {
    const rest = environments.filter((one) => one !== environment);
    const command =
      rest.length > 0
        ? `member add ${name} --env ${rest.join(',')} --yes`
        : `member remove ${name}`;
    return `\`${commandLine(command)}\``;
  });
  if (serving.length === 0) return;
  refuse(
    'ENVIRONMENT_IN_USE',
    `${environment} is served by ${[...new Set(serving.map(({ name }) => name))].join(', ')}.`,
    `First run ${[...new Set(commands)].join(' and ')}. The workloads stay.`,
  );
}

/** The targets of an environment on the clusters of members that have served it. */
async function leftOfEnvironment(
  installation: Reader,
  live: LiveResources,
  environment: string,
): Promise<{ kept: Kept[]; targets: Target[] }> {
  const found = new Map<string, Target[]>();
  const members = [...live.config.members, ...formerMembers(installation.loaded)];
  const unknown = await readMemberClusters(installation, members, async ({ name }, cluster) => {
    const all = await readTargets(cluster.kubernetes);
    found.set(
      name,
      all.filter((one) => one.member === name && one.environment === environment),
    );
  });
  const byMember = [...found].sort(([one], [other]) => one.localeCompare(other));
  const targets = byMember.flatMap(([, own]) => own);
  const kept = byMember.flatMap(([member, own]) =>
    own.map((target) => {
      const one = keptTarget(target, {}, 'it goes on running, and follows its own repository');
      return { ...one, what: `${one.what} on ${member}` };
    }),
  );
  if (unknown.size === 0) return { kept, targets };

  // A member that has never reported on this branch has none of its workloads.
  const { github } = live.services;
  const branch = await readReports(github, live.repository('gitops'), environment, [
    ...unknown.keys(),
  ]).catch(() => undefined);
  for (const [name, error] of unknown) {
    if (branch?.reports.has(name) === false) continue;
    const why = `they go on running, and cannot be listed: ${messageOf(error)}`;
    kept.push({ what: `the workloads of ${environment} on ${name}`, why, location: {} });
  }
  return { kept, targets };
}
