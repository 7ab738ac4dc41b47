import { parseAllDocuments } from 'yaml';
import { fullName } from '../../../constructs/github/repository-address.js';
import * as layout from '../../../constructs/layout.js';
import { recordAddress, ROLES } from '../../../constructs/terraform/state-addresses.js';
import { readFile } from '../../services/github/client.js';
import { readLink } from '../../services/github/links.js';
import { commandLine } from '../../base/command-line.js';
import { validateRepository } from '../../scheduler/index.js';
import { KalypsoError, refuse, type RemovalResult } from '../../base/errors.js';
import { mayBeStale } from '../../config/settings.js';
import { requireWritableMain } from '../preflight/github/protection.js';
import type { DirectChange } from '../resources/change.js';
import {
  environmentNamespace,
  markedNamespaces,
} from '../resources/cluster/namespaces-and-crds.js';
import { syncsResource } from '../resources/cluster/scheduler.js';
import { gateBranches } from '../resources/github/gate-branches.js';
import { linkResource, relink } from '../resources/github/links.js';
import { withoutReviewers } from '../resources/github/settings.js';
import { describe } from '../resources/kinds.js';
import type { LiveInstallation } from '../stack/live-installation.js';
import { type ManagedResource, meaningOf, placeOf } from '../resources/managed-resource.js';
import type { State } from '../../services/terraform/state.js';
import { whySourceStays } from '../../fleet/members/remove/in-use.js';
import type { Kept } from './kept.js';
import { pullRequestsLeft } from './left-on-github.js';
import { leftOfEnvironment } from '../../fleet/members/remove/left-on-members.js';
import { requireUnserved } from '../../fleet/members/remove/member.js';
import { Removal } from './remove.js';
import { runRemoval } from './run.js';
import { stateWithout } from './select.js';
import { repositoryChanged } from '../resources/locations.js';
import type { PlannedChange } from '../../base/io.js';

export interface EnvironmentRemoval {
  readonly name: string;
  readonly deleteBranches: boolean;
  /** Whether the file gave it reviewers. Otherwise any that it has are the team's. */
  readonly hasReviewers?: boolean;
}

/** Takes one environment out of the chain, the cluster and the state. The settings no longer list it. */
export async function removeOneEnvironment(
  live: LiveInstallation,
  request: EnvironmentRemoval,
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
  const { removal, left } = await planEnvironments(live, [request]);
  const relinks = ephemeral ? [] : await relinkPast(live, name);
  const branches = live.resources.filter(
    (one) => one.environment === name && one.kind === 'github_branch',
  );
  const alsoKept: Kept[] = [];
  const keep = (what: string, why: string): number => alsoKept.push({ what, why, location: {} });
  if (!deleteBranches)
    for (const one of branches) keep(describe(one), '--delete-branches was not given');
  else if (!ephemeral && branches.length === 0)
    keep(`the branches of ${name}`, 'this installation did not create them');
  // One that was moved out of the token's sight looks the same as one that was deleted.
  for (const repository of ROLES.map((role) => live.repository(role)))
    if ((await live.lookAtRepository(repository)).is === 'absent')
      keep(`whatever ${name} had in ${fullName(repository)}`, 'it is not found');
  const result = await runRemoval({
    live,
    removal,
    relinks,
    alsoKept: [...alsoKept, ...left],
    question: `Remove ${name}?`,
    command: `env remove ${name}${deleteBranches && !ephemeral ? ' --delete-branches' : ''}`,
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
  });
  const changes = relinks.map(({ action, resource, description }) => ({
    action,
    address: resource?.address,
    description,
  }));
  return { ...result, changes };
}

/** The removal of some environments, with the workloads and pull requests that it leaves. */
export async function planEnvironments(
  live: LiveInstallation,
  requests: readonly EnvironmentRemoval[],
): Promise<{ removal: Removal; left: Kept[] }> {
  const resources = await Promise.all(requests.map((one) => selectEnvironment(live, one)));
  const [onMembers, pulls] = await Promise.all([
    Promise.all(requests.map(({ name }) => leftOfEnvironment(live, name))),
    Promise.all(requests.map(({ name }) => pullRequestsLeft(live, name))),
  ]);
  const targets = onMembers.flatMap((one) => one.targets);
  const removal = await Removal.plan(live, resources.flat(), {
    askedFor: ['github_branch'],
    whyInUse: (resource) => whySourceStays(resource, targets),
  });
  return { removal, left: [...onMembers.flatMap(({ kept }) => kept), ...pulls.flat()] };
}

/** The environments that this installation declared and that the settings no longer make. */
export function droppedEnvironments({ inState, state, config }: LiveInstallation): string[] {
  const listed = config.environments.filter(({ brought }) => !brought).map(({ name }) => name);
  const known = new Set(inState.flatMap(({ environment }) => environment ?? []));
  return [...known].filter((name) => state.ownsEnvironment(name) && !listed.includes(name));
}

export function environmentAddresses(state: State, name: string): string[] {
  return state.addresses
    .filter(({ environment }) => environment === name)
    .map(({ address }) => address);
}

/** What removing an environment deletes, if the removal can prove it ours. */
async function selectEnvironment(
  live: LiveInstallation,
  { name, deleteBranches, hasReviewers }: EnvironmentRemoval,
): Promise<ManagedResource[]> {
  await requireUnserved(live, name);
  const { github } = live.services;
  const own = live.resources
    .filter(({ environment }) => environment === name)
    .map((one) => (hasReviewers ? one : withoutReviewers(one)));
  const link = await readLink(github, live.repository('controlPlane'), name);
  const outgoing = link && linkResource(live, link);
  const marked = (await markedNamespaces(live)).filter((one) => one.name === name);
  const home = live.inState.find(
    ({ name: release }) => release === layout.SCHEDULER_RELEASE,
  )?.location;
  return [
    await declarationOf(live, name),
    await syncsResource(
      live,
      name,
      home ?? { cluster: live.cluster, namespace: live.config.scheduler.namespace },
    ),
    ...marked,
    ...(await gateBranches(live, [name])),
    ...(live.state.ownsEnvironment(name) ? [environmentNamespace(live, name)] : []),
    // Our link out of it goes, wherever it leads by now.
    ...(outgoing?.address ? [outgoing] : []),
    ...own.filter((one) => ['link', 'marker'].includes(meaningOf(one).purpose ?? '')),
    // With a marker left, even one from an earlier state, it could never be added again.
    ...ROLES.map((role) => ({
      kind: 'github_actions_variable',
      name: layout.seedingMarker(name).toUpperCase(),
      environment: name,
      location: { repository: live.repository(role) },
      identity: { value: layout.SEEDING_MARKER_VALUE },
    })),
    ...own.filter(
      (one) =>
        deleteBranches &&
        meaningOf(one).removedBy === 'env remove --delete-branches' &&
        one.kind !== 'github_repository_file',
    ),
  ];
}

/** The user has asked for the declaration by name, so it goes as it was read, whoever wrote it. */
async function declarationOf(live: LiveInstallation, name: string): Promise<ManagedResource> {
  const { github } = live.services;
  const repository = live.repository('controlPlane');
  const isOurs = live.state.ownsEnvironment(name);
  // An ephemeral environment that never got as far as its declaration has no right to one.
  const isAsked = isOurs || !live.installation.target.ephemeral;
  const declared =
    isAsked && !isOurs ? (await validateRepository(github, repository)).environments : [];
  const path = declared.find((one) => one.name === name)?.file ?? layout.declarationPath(name);
  const text = (await readFile(github, repository, layout.MAIN_BRANCH, path))?.text;
  if (parseAllDocuments(text ?? '').filter((document) => document.has('kind')).length > 1) {
    refuse(
      'DESTROY_REFUSED',
      `${path} declares more than ${name}.`,
      `Take ${name} out of that file on main, then run this again.`,
    );
  }
  if (text !== undefined) await requireWritableMain(github, repository, `removing ${name}`);
  const location = { repository, branch: layout.MAIN_BRANCH };
  const identity = { value: isAsked ? text : undefined };
  return { kind: 'github_repository_file', name: path, environment: name, location, identity };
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
  return live.inState
    .filter((one) => meaningOf(one).purpose === 'link')
    .filter(
      (link) =>
        deleted.includes(placeOf(link)) ||
        !(isOurs(link.environment) || isOurs(chain[chain.indexOf(link.environment ?? '') + 1])),
    )
    .flatMap(({ address }) => address ?? []);
}

function chainOf({ config }: LiveInstallation): string[] {
  return config.environments.filter(({ ephemeral }) => !ephemeral).map(({ name }) => name);
}
