import {
  fullName,
  type RepositoryAddress,
} from '../../../../constructs/github/repository-address.js';
import { markedHomepage } from '../../../../constructs/marks.js';
import { type GitHub, readFile } from '../../../services/github/client.js';
import { CANNOT_DELETE, lacksDeleteScope, scopesOf } from '../../../services/github/refusals.js';
import { unlessHidden } from '../../../services/http.js';
import type { SuggestedCommands } from '../../../base/command-line.js';
import { refuse } from '../../../base/errors.js';
import { someOf } from '../../../base/words.js';
import { type GitHubResource, isSameRepository, type OnGitHub } from '../managed-resource.js';
import type { ResourceContext, ResourceKind } from '../resource-kind.js';
import { areOurCommits, type Commit } from './commits.js';
import { gateBranch } from './gate-branches.js';
import { branch, file } from './git.js';
import { get, homeOf, list, send } from './requests.js';
import { githubEnvironment, label, secret, variable } from './settings.js';

interface Repository {
  readonly id: number;
  readonly full_name: string;
  readonly default_branch: string;
  readonly homepage: string | null;
  readonly description: string | null;
}

interface Item {
  readonly name?: string;
  readonly number?: number;
  readonly id?: number;
  /** Set on the labels that GitHub gives a new repository. */
  readonly default?: boolean;
}

/** What a repository can hold beside commits, each with the kind that we make there, if any. */
const COLLECTIONS: readonly (readonly [path: string, noun: string, ourKind?: string])[] = [
  ['/tags', 'tag'],
  ['/releases', 'release'],
  ['/issues?state=all', 'issue or pull request'],
  ['/actions/variables', 'variable', variable.type],
  ['/actions/secrets', 'secret', secret.type],
  ['/environments', 'environment', githubEnvironment.type],
  ['/labels', 'label', label.type],
  ['/hooks', 'webhook'],
  ['/keys', 'deploy key'],
];

const deleted = new WeakMap<ResourceContext['installation'], Set<string>>();

/** The repositories that this command has deleted. For those, a 404 cannot mean "no access". */
function deletedBy({ installation }: ResourceContext): Set<string> {
  const names = deleted.get(installation) ?? new Set();
  deleted.set(installation, names);
  return names;
}

/** Its identity is in its location, because everything in it depends on the same proof. */
export const repository: ResourceKind<Repository, OnGitHub> = {
  type: 'github_repository',
  noun: 'repository',
  service: 'github',
  describe: ({ location }) => `repository ${fullName(location.repository)}`,
  isCreatedInSteps: true,
  identify: ({ name }) => ({ name: String(name), identity: {} }),
  async find(resource, live) {
    const found = await get<Repository>(live, resource, '');
    const { repository: home } = resource.location;
    // One that is known only by its mark may never have been made.
    if (
      !found &&
      home.mark === undefined &&
      !deletedBy(live).has(fullName(home)) &&
      !live.installation.invocation.options.allowDestroy
    )
      await requireInSight(live.services.github, home, live.installation.io.commands);
    return found;
  },
  isOurs({ location: { repository: home } }, found) {
    // GitHub redirects the old name of a repository that the team has renamed and kept.
    if (found.full_name.toLowerCase() !== fullName(home).toLowerCase()) return false;
    if (home.id !== undefined) return found.id === home.id;
    // With neither, it is a brought one from a state that has no id yet, and its content must prove itself.
    return home.mark === undefined || found.homepage === markedHomepage(home.mark);
  },
  holds: ({ location }, place) => isSameRepository(location, place),
  // Every commit of every branch is read below.
  answersFor: ({ kind }) => kind === file.type || kind === branch.type,
  async othersContent(resource, live, toDelete) {
    const going = toDelete.filter((one) => isSameRepository(resource.location, one.location));
    const isGoing = (kind?: string, name?: string): boolean =>
      going.some((one) => one.kind === kind && one.name === name);
    const found = await send<Repository>(live, resource, 'GET', '');
    for (const { name } of await list<{ name: string }>(live, resource, '/branches')) {
      if (!(await holdsOnlyOurs(live, resource, found, name)))
        return `its branch ${name} has someone else's commits`;
      if (
        name !== found.default_branch &&
        ![branch, gateBranch].some(({ type }) => isGoing(type, name))
      )
        return `it has the branch ${name}`;
    }
    const others: string[] = [];
    for (const [path, noun, kind] of COLLECTIONS) {
      const listing = list<Item>(live, resource, path);
      // A billing plan without environments hides that listing.
      const items = (await (noun === 'environment' ? unlessHidden(listing) : listing)) ?? [];
      for (const { name, number, id } of items.filter(
        (item) => !item.default && !isGoing(kind, item.name),
      ))
        others.push(`the ${noun} ${name ?? `#${String(number ?? id)}`}`);
    }
    return someOf('it has', others);
  },
  importId: ({ name }) => name,
  async warnBeforeDelete(resource, live) {
    const { services } = live;
    const reply = await services.github.repos.get(homeOf(resource)).catch(() => undefined);
    if (lacksDeleteScope(scopesOf(reply?.headers))) live.installation.warnOnce(CANNOT_DELETE);
  },
  async delete(resource, _, live) {
    await send(live, resource, 'DELETE', '');
    deletedBy(live).add(fullName(resource.location.repository));
  },
};

/** Whether a branch has only our commits, on top of the README that GitHub itself commits. */
async function holdsOnlyOurs(
  live: ResourceContext,
  resource: GitHubResource,
  { description }: Repository,
  branchName: string,
): Promise<boolean> {
  const commits = await send<Commit[]>(live, resource, 'GET', '/commits', {
    sha: branchName,
    per_page: 100,
  });
  const root = commits.pop();
  if (root?.parents.length !== 0 || !(await areOurCommits(live, resource, commits))) return false;
  const { owner, repo } = homeOf(resource);
  const [first, readme] = await Promise.all([
    get<Commit>(live, resource, `/commits/${root.sha}`),
    readFile(live.services.github, { owner, name: repo }, root.sha, 'README.md'),
  ]);
  return (
    first?.files?.length === 1 && readme?.text.trim() === `# ${repo}\n${description ?? ''}`.trim()
  );
}

/** GitHub also answers 404 for a private repository that the token may not see. */
async function requireInSight(
  github: GitHub,
  address: RepositoryAddress,
  commands: SuggestedCommands,
): Promise<void> {
  const user = await unlessHidden(github.users.getAuthenticated());
  if (user?.headers['x-oauth-scopes']?.split(/, */).includes('repo')) {
    if (user.data.login.toLowerCase() === address.owner.toLowerCase()) return;
    const membership = await unlessHidden(
      github.orgs.getMembershipForAuthenticatedUser({ org: address.owner }),
    );
    if (membership?.data.role === 'admin' && membership.data.state === 'active') return;
  }
  refuse(
    'REPOSITORY_NOT_FOUND',
    `${fullName(address)} is gone, or this token cannot see it.`,
    `Use its owner's token. If it is gone, \`${commands.onStack('destroy', '--allow-destroy')}\` goes on without it.`,
  );
}
