/** The writes to GitHub's settings that the runner makes itself. `docs/ownership.md` says why. */
import { fullName } from '../../../constructs/github/repository-address.js';
import { DESCRIPTIONS } from '../../../constructs/layout.js';
import { markedHomepage } from '../../../constructs/marks.js';
import { ADDRESS, type Role, ROLES } from '../../../constructs/terraform/state-addresses.js';
import { poll } from '../../base/poll.js';
import { at, headOf } from '../../services/github/client.js';
import { unlessAbsent } from '../../services/http.js';
import { changesOfType, type Needed } from '../preflight/check.js';
import type { Reviewer } from '../preflight/facts.js';
import type { Preflight } from '../run-checks.js';
import type { DirectChange } from '../resources/change.js';
import { githubEnvironment, reviewersValue } from '../resources/github/settings.js';
import { identified } from './terraform-changes.js';
import { repository } from '../resources/github/repository.js';

const READABLE_WITHIN_MS = 30_000;
const POLL_MS = 500;

export function createRepositories(preflight: Preflight): DirectChange[] {
  return ROLES.filter((role) => preflight.facts.found[role].kind === 'new').map((role) =>
    createRepository(preflight, role),
  );
}

/**
 * From 6.11 the provider makes a personal account's private repository public for a moment. And
 * which rules, policies and reviewers apply to a repository can be checked only once it exists.
 */
function createRepository(preflight: Preflight, role: Role): DirectChange {
  const { live, facts } = preflight;
  const { github } = live.services;
  const { visibility } = live.config.repositories;
  const home = facts.repositories[role];
  const address = ADDRESS[role];
  const resource = identified(
    {
      kind: repository.type,
      name: home.name,
      address,
      location: { repository: home },
      identity: {},
    },
    preflight,
  );
  const settings = {
    name: home.name,
    description: DESCRIPTIONS[role],
    homepage: markedHomepage(live.marks[0]),
    private: visibility !== 'public',
    auto_init: true,
    // The scheduler reports rendering failures as issues.
    has_issues: true,
    has_wiki: false,
    has_projects: false,
  };
  return {
    action: 'create',
    address,
    resource,
    description: live.kinds.describe(resource),
    detail: visibility,
    when: 'before-plan',
    async run() {
      const isOwn = home.owner.toLowerCase() === facts.login?.toLowerCase();
      const { data } = await (isOwn
        ? github.repos.createForAuthenticatedUser(settings)
        : // Octokit's types lack `internal`, which GitHub Enterprise takes.
          github.repos.createInOrg({
            ...settings,
            org: home.owner,
            visibility: visibility as 'private',
          }));
      const isReadable = async (): Promise<boolean> =>
        (await unlessAbsent(github.repos.get(at(home))))?.data.id === data.id &&
        (await headOf(github, home, data.default_branch)) !== undefined;
      await poll(() => isReadable().catch(() => false), {
        until: (answer) => answer,
        intervalMs: POLL_MS,
        timeoutMs: READABLE_WITHIN_MS,
        signal: live.installation.io.signal,
      });
    },
  };
}

export function reviewerChanges(preflight: Preflight): DirectChange[] {
  const { changes } = preflight;
  return [
    ...changesOfType(changes, 'grant-access').map(({ reviewer }) =>
      grantAccess(preflight, reviewer),
    ),
    ...changesOfType(changes, 'require-reviewers').map((environment) =>
      requireReviewers(preflight, environment),
    ),
  ];
}

/** GitHub drops a reviewer who cannot read the repository, and does not say so. */
function grantAccess({ live, facts }: Preflight, { name, slug }: Reviewer): DirectChange {
  const { github } = live.services;
  const home = facts.repositories.controlPlane;
  const grant = { ...at(home), permission: 'pull' };
  return {
    action: 'create',
    description: `let the reviewer ${name} read ${fullName(home)}`,
    // In a repository that this run has made, the access goes with the repository.
    irreversible: live.installation.journal.wasInState(ADDRESS.controlPlane, live.state),
    when: 'before-apply',
    async run() {
      await (slug
        ? github.teams.addOrUpdateRepoPermissionsInOrg({
            ...grant,
            org: home.owner,
            team_slug: slug,
          })
        : github.repos.addCollaborator({ ...grant, username: name }));
    },
  };
}

/** The provider does not notice that an environment has lost all of its reviewers. */
function requireReviewers(
  { live }: Preflight,
  { resource: tracked, reviewers }: Needed<'require-reviewers'>,
): DirectChange {
  const value = reviewersValue(reviewers);
  const resource = { ...tracked, identity: { value } };
  return {
    action: 'update',
    resource,
    before: reviewersValue([]),
    description: `require the reviewers of the ${live.kinds.describe(resource)} again`,
    when: 'before-apply',
    async run() {
      const found = await githubEnvironment.find(resource, live);
      if (found) await githubEnvironment.write?.(resource, value, live, found);
    },
  };
}
