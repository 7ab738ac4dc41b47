/** `env remove`: takes one environment out of the promotion chain, the cluster and the state. */
import { fullName } from '../../../constructs/github/repository-address.js';
import * as layout from '../../../constructs/layout.js';
import { recordAddress, ROLES } from '../../../constructs/terraform/state-addresses.js';
import { readFile } from '../../services/github/client.js';
import { readLink } from '../../services/github/links.js';
import { commandLine } from '../../base/command-line.js';
import { KalypsoError, refuse, type RemovalResult } from '../../base/errors.js';
import { mayBeStale } from '../../config/settings.js';
import type { DirectChange } from '../resources/change.js';
import { relink } from '../resources/github/links.js';
import type { LiveInstallation } from '../stack/live-installation.js';
import { meaningOf, placeOf } from '../resources/managed-resource.js';
import type { Kept } from './kept.js';
import { runRemoval } from './run.js';
import { stateWithout } from './select.js';
import { repositoryChanged } from '../resources/locations.js';
import type { PlannedChange } from '../../base/io.js';
import { branch } from '../resources/github/git.js';
import { ofKind } from '../resources/resource-kind.js';
import type { FindUsers } from './users.js';
import {
  droppedEnvironments,
  environmentAddresses,
  type EnvironmentRemoval,
  planEnvironments,
} from './environment.js';

/** The settings of `live` no longer list the environment. `save` takes it out of the file. */
export async function removeOneEnvironment(
  live: LiveInstallation,
  request: EnvironmentRemoval,
  findUsers: FindUsers,
  save?: () => void,
): Promise<RemovalResult & { readonly changes: readonly PlannedChange[] }> {
  const { name, deleteBranches } = request;
  const { ephemeral } = live.installation.target;
  const other = droppedEnvironments(live).find((one) => one !== name);
  if (other !== undefined) {
    refuse(
      'DESTROY_REFUSED',
      `The state has the environment ${other}, which the configuration file lacks, so the chain is not known.`,
      `${mayBeStale(live.installation)} Or list ${other} in it. Then run \`${commandLine(`env remove ${name}`)}\` again.`,
    );
  }
  const controlPlane = live.repository('controlPlane');
  if (!ephemeral && (await live.lookAtRepository(controlPlane)).is === 'theirs')
    throw new KalypsoError(repositoryChanged(controlPlane, live.installation.io.commands));
  const { removal, left } = await planEnvironments(live, [request], findUsers);
  const relinks = ephemeral ? [] : await relinkPast(live, name);
  const branches = ofKind(live.resources, branch).filter(({ environment }) => environment === name);
  const alsoKept: Kept[] = [];
  const keep = (what: string, why: string): number => alsoKept.push({ what, why, location: {} });
  if (!deleteBranches)
    for (const one of branches) keep(live.kinds.describe(one), '--delete-branches was not given');
  else if (!ephemeral && branches.length === 0)
    keep(`the branches of ${name}`, 'this installation did not create them');
  // One that was moved out of the token's sight looks the same as one that was deleted.
  for (const repository of ROLES.map((role) => live.repository(role)))
    if ((await live.lookAtRepository(repository)).is === 'absent')
      keep(`whatever ${name} had in ${fullName(repository)}`, 'it is not found');
  const result = await runRemoval(
    {
      live,
      removal,
      relinks,
      alsoKept: [...alsoKept, ...left],
      finish: save,
      stateAfter(isDone) {
        // After a failure, the state must still say that the rest of the environment is ours.
        if (!isDone) return live.state;
        if (ephemeral)
          return stateWithout(
            live,
            () => true,
            () => true,
          );
        const links = unneededLinks(live, relinks);
        return live.state.without([
          ...environmentAddresses(live.state, name),
          ...links,
          ...links.map(recordAddress),
        ]);
      },
    },
    { question: `Remove ${name}?` },
  );
  const changes = relinks.map(({ action, resource, description }) => ({
    action,
    address: resource?.address,
    description,
  }));
  return { ...result, changes };
}

/** Leads every link into an environment on to the next one, whoever made the link. */
async function relinkPast(live: LiveInstallation, name: string): Promise<DirectChange[]> {
  const chain = chainOf(live);
  const links = await Promise.all(
    [undefined, ...chain].map((from) =>
      readLink(live.services.github, live.repository('controlPlane'), from),
    ),
  );
  const relinks: DirectChange[] = [];
  for (const [index, link] of links.entries()) {
    if (link?.to !== name) continue;
    const next = chain[index];
    if (next) await requireDeclared(live, next, name);
    await requireSameOrder(live, name, next);
    relinks.push(relink(live, link, next, 'before-apply'));
  }
  return relinks;
}

/** With a file that has the chain in another order, the new link would skip an environment. */
async function requireSameOrder(
  live: LiveInstallation,
  name: string,
  next?: string,
): Promise<void> {
  const { to } =
    (await readLink(live.services.github, live.repository('controlPlane'), name)) ?? {};
  if (to === undefined || to === next || !chainOf(live).includes(to)) return;
  refuse(
    'DESTROY_REFUSED',
    `${name} promotes to ${to}, but the configuration file has ${next ?? 'nothing'} in that place.`,
    `${mayBeStale(live.installation)} To change the order, run \`${commandLine('up')}\` first.`,
  );
}

/** The file can be ahead of the control plane, and a link must not lead to what is only planned. */
async function requireDeclared(live: LiveInstallation, next: string, name: string): Promise<void> {
  if (live.config.environments.some((one) => one.name === next && one.brought)) return;
  const repository = live.repository('controlPlane');
  const path = layout.declarationPath(next);
  if (await readFile(live.services.github, repository, layout.MAIN_BRANCH, path)) return;
  refuse(
    'DESTROY_REFUSED',
    `${next} would take the place of ${name} in the chain, but the control plane does not declare it.`,
    `Add it with \`${commandLine('up')}\` or drop it with \`${commandLine(`env remove ${next}`)}\`, then run this again.`,
  );
}

/** The stack manages a link only while one of its ends is ours, and would delete any other. */
function unneededLinks(live: LiveInstallation, relinks: readonly DirectChange[]): string[] {
  const chain = chainOf(live);
  const deleted = relinks.flatMap(({ action, resource }) =>
    action === 'delete' && resource ? placeOf(resource) : [],
  );
  const isOurs = (name?: string): boolean => live.state.ownsEnvironment(name);
  // The link from `main` belongs to no environment, and leads to the first.
  const next = (name?: string): string | undefined =>
    chain[chain.findIndex((one) => one === name) + 1];
  return live.inState
    .filter((one) => meaningOf(one).purpose === 'link')
    .filter(
      (link) =>
        deleted.includes(placeOf(link)) ||
        !(isOurs(link.environment) || isOurs(next(link.environment))),
    )
    .flatMap(({ address }) => address ?? []);
}

function chainOf({ config }: LiveInstallation): string[] {
  return config.environments.filter(({ ephemeral }) => !ephemeral).map(({ name }) => name);
}
