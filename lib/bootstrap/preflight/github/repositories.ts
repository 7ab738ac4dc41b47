import {
  fullName,
  type RepositoryAddress,
} from '../../../../constructs/github/repository-address.js';
import { MAIN_BRANCH, seedingMarker } from '../../../../constructs/layout.js';
import { at, type GitHub } from '../../../services/github/client.js';
import { unlessAbsent, unlessHidden } from '../../../services/http.js';
import { type GitHubToken, tokenKind } from '../../../services/credentials/tokens.js';
import { repositoryOf } from '../../../config/stack-props.js';
import { KalypsoError } from '../../../base/errors.js';
import { commandLine } from '../../../base/command-line.js';
import {
  ADDRESS,
  repositoryRecord,
  type Role,
} from '../../../../constructs/terraform/state-addresses.js';
import { type Check, type CheckOutput, setting, type SyncCheck, warning } from '../check.js';
import type { CheckContext } from '../context.js';
import type { FoundRepositories, FoundRepository } from '../facts.js';
import { isOurs, ours, missingStateWarning } from '../ownership.js';
import { markedHomepage } from '../../../../constructs/marks.js';
import { meaningOf } from '../../resources/managed-resource.js';
import { repositoryChanged } from '../../resources/locations.js';

export const TITLES: Readonly<Record<Role, string>> = {
  controlPlane: 'control-plane',
  gitops: 'GitOps',
};
const FLAGS: Readonly<Record<Role, string>> = {
  controlPlane: '--control-plane-repo',
  gitops: '--gitops-repo',
};

/** GitHub reports no rights at all to an app's token, so such a token is assumed to have them. */
export function mayPush(
  repository: { readonly archived: boolean; readonly permissions?: { readonly push: boolean } },
  token: GitHubToken | undefined,
): boolean {
  const isApp = token !== undefined && tokenKind(token) === 'installation';
  return !repository.archived && (isApp || repository.permissions?.push !== false);
}

async function hasCommits(github: GitHub, address: RepositoryAddress): Promise<boolean> {
  return (await github.repos.listBranches({ ...at(address), per_page: 1 })).data.length > 0;
}

/** Settles whether a repository is created or brought. What is in state is ours, whatever the file says. */
export async function* findRepository(
  context: CheckContext,
  role: Role,
  address: RepositoryAddress,
): Check<FoundRepository> {
  const { config, state, services } = context;
  const pinned = state.record(repositoryRecord(role, 'address'))?.repository;
  if (typeof pinned === 'string' && pinned !== fullName(address).toLowerCase()) {
    throw new KalypsoError({
      code: 'REPOSITORY_CHANGED',
      message: `This installation's ${TITLES[role]} repository is ${pinned}, and the settings now say ${fullName(address)}.`,
      remedy:
        'Restore the name. For other repositories, destroy this installation or start another with --name.',
    });
  }
  const wanted = repositoryOf(config, role);
  const isCreated = isOurs(context, ADDRESS[role]);
  const found = (await unlessAbsent(services.github.repos.get(at(address))))?.data;
  const isPrivate = wanted.visibility !== 'public';
  const toCreate = { address, kind: 'new', isPrivate, mayWrite: true, hasCommits: false } as const;
  if (!found) {
    // With a token that cannot see the repository, Terraform would drop its resources from state.
    if (state.has(ADDRESS[role]) && !context.allowDestroy) {
      throw new KalypsoError({
        code: 'REPOSITORY_NOT_FOUND',
        message: `This installation created ${fullName(address)}, and now it is gone or the token cannot see it.`,
        remedy:
          'Use a token that can, or restore it on GitHub. To start it anew from the starter files, add --allow-destroy.',
      });
    }
    if (state.has(ADDRESS[role])) yield forgetRepository(context, role, 'is gone');
    if (isCreated || wanted.create) return toCreate;
    throw new KalypsoError({
      code: 'REPOSITORY_NOT_FOUND',
      message: `The ${TITLES[role]} repository ${fullName(address)} does not exist, or the token cannot see it.`,
      remedy: `Check ${FLAGS[role]}, or give a bare name with --create-repos to have it created.`,
    });
  }
  if (found.full_name.toLowerCase() !== fullName(address).toLowerCase()) {
    const isNew = wanted.create && !pinned && !state.has(ADDRESS[role]);
    // An installation whose state is lost may still depend on the redirect.
    if (isNew && !(await wasSeededByUs(services.github, address))) {
      yield warning(
        'NAME_REDIRECTS',
        `${fullName(address)} is the old name of ${found.full_name}. Once it is created, clones with that address reach the new repository.`,
        `To keep the redirect, give ${FLAGS[role]} another name.`,
      );
      return { ...toCreate, redirectsTo: found.full_name };
    }
    throw new KalypsoError({
      code: 'REPOSITORY_CHANGED',
      message: `${fullName(address)} has moved to ${found.full_name}.`,
      remedy: pinned
        ? 'Move it back on GitHub: the seeded files and the scheduler name it.'
        : `Use ${FLAGS[role]} ${found.full_name}.`,
    });
  }

  yield* requireSameRepository(context, role, { address, id: found.id, homepage: found.homepage });

  const facts = {
    address,
    id: found.id,
    isPrivate: found.private,
    mayWrite: mayPush(found, context.githubToken),
    isArchived: found.archived,
    hasIssues: found.has_issues,
    hasCommits: isCreated || (await hasCommits(services.github, address)),
  };
  if (isCreated) return { ...facts, kind: 'ours' };
  if (!pinned && facts.mayWrite && (await wasSeededByUs(services.github, address))) {
    yield missingStateWarning(`The repository ${fullName(address)}`);
  }
  if (facts.hasCommits)
    return {
      ...facts,
      kind:
        config.repositories[`${role}Seed`] &&
        (pinned !== undefined ||
          ours(context).some((one) => meaningOf(one).role === role) ||
          (await isBlank(services.github, address)))
          ? 'empty'
          : 'brought',
    };
  if (config.repositories.seedEmpty) return { ...facts, kind: 'empty' };
  throw new KalypsoError({
    code: 'REPOSITORY_EMPTY',
    message: `The ${TITLES[role]} repository ${fullName(address)} is empty.`,
    remedy: `Run \`${commandLine('up --seed-empty')}\` to fill it with the starter files.`,
  });
}

/** Refuses a repository that only has the name of the one that was recorded. */
export function* requireSameRepository(
  context: CheckContext,
  role: Role,
  found: Pick<FoundRepository, 'address' | 'id'> & { readonly homepage?: string | null },
): SyncCheck {
  const { id, mark } = context.live.repository(role);
  if (
    id === undefined
      ? mark === undefined || found.homepage === markedHomepage(mark)
      : id === found.id
  )
    return;
  if (!context.allowDestroy)
    throw new KalypsoError(repositoryChanged(found.address, context.io.commands));
  yield forgetRepository(context, role, 'is now another repository');
}

function forgetRepository({ state, live }: CheckContext, role: Role, why: string): CheckOutput {
  const addresses = state.addresses
    .filter((one) => one.role === role)
    .map(({ address }) => address);
  const description = `remove from state what was in ${fullName(live.repository(role))}, which ${why}`;
  return { stateEdit: { addresses, description } };
}

/** Whether the repository holds just one README, as after a run of `--seed-empty` that got no further. */
async function isBlank(github: GitHub, address: RepositoryAddress): Promise<boolean> {
  const top = await unlessAbsent(
    github.repos.getContent({ ...at(address), ref: MAIN_BRANCH, path: '' }),
  );
  return Array.isArray(top?.data) && top.data.every(({ name }) => name === 'README.md');
}

async function wasSeededByUs(github: GitHub, address: RepositoryAddress): Promise<boolean> {
  const name = seedingMarker(MAIN_BRANCH).toUpperCase();
  return (
    (await unlessHidden(github.actions.getRepoVariable({ ...at(address), name }))) !== undefined
  );
}

/** The settings that make synthesis agree with what was found. */
export function* repositorySettings({ config }: CheckContext, found: FoundRepositories): SyncCheck {
  const isCreated = ({ kind }: FoundRepository): boolean => kind === 'new' || kind === 'ours';
  const create = Object.values(found).some(isCreated);
  if (create && !config.repositories.create) yield setting('repositories.create', true);
  for (const [role, repository] of Object.entries(found) as [Role, FoundRepository][]) {
    const wanted = repositoryOf(config, role);
    const { owner, name } = repository.address;
    if (isCreated(repository) && !wanted.create) {
      yield setting(`repositories.${role}`, name);
      if (config.github.org === undefined) yield setting('github.user', owner);
    }
    if (
      !isCreated(repository) &&
      (create || config.repositories.create) &&
      config.repositories[role] === name
    ) {
      yield setting(`repositories.${role}`, fullName(repository.address));
    }
    const seed = repository.kind === 'empty';
    if (seed !== (config.repositories[`${role}Seed`] ?? false))
      yield setting(`repositories.${role}Seed`, seed);
  }
}

/** Warns of what a brought repository lacks, and this run does not add. */
export function* checkBroughtRepositories(
  { config }: CheckContext,
  { controlPlane, gitops }: FoundRepositories,
): SyncCheck {
  if (gitops.hasIssues === false && gitops.kind !== 'ours') {
    yield warning(
      'ISSUES_DISABLED',
      `${fullName(gitops.address)} has issues turned off, as a fork does, so the scheduler cannot report failures there.`,
      `Turn them on at https://github.com/${fullName(gitops.address)}/settings.`,
    );
  }
  if (config.ci.package !== undefined && controlPlane.kind === 'brought') {
    yield warning(
      'PREVIEW_NOT_SEEDED',
      `ci.package has no effect, because ${fullName(controlPlane.address)} is brought and gets no starter files.`,
      'Copy templates/control-plane/preview of the kalypso-bootstrap package onto main, set the Actions variable KALYPSO_PACKAGE, and remove the key.',
    );
  }
}

/** A repository for a stack that never creates it. */
export async function asBrought(
  { services: { github }, githubToken }: CheckContext,
  address: RepositoryAddress,
): Promise<FoundRepository> {
  const { data } = await github.repos.get(at(address));
  const mayWrite = mayPush(data, githubToken);
  return {
    address,
    id: data.id,
    kind: 'brought',
    isPrivate: data.private,
    mayWrite,
    hasCommits: true,
  };
}
