import { fullName } from '../../../../constructs/github/repository-address.js';
import { at } from '../../../services/github/client.js';
import { unlessAbsent, unlessHidden } from '../../../services/http.js';
import type { Environment } from '../../../config/environments.js';
import { refuse } from '../../../base/errors.js';
import { githubEnvironment, reviewersValue } from '../../resources/github/settings.js';
import type { GitHubResource } from '../../resources/managed-resource.js';
import { attempt, type Check } from '../check.js';
import type { CheckContext } from '../context.js';
import type { FoundRepository, Reviewer } from '../facts.js';
import type { Account } from './account.js';
import { ofKind } from '../../resources/resource-kind.js';

/** Every reviewer exists, and can read the control plane or can be let in by this run. */
export async function* checkReviewers(
  context: CheckContext,
  account: Account,
  controlPlane: FoundRepository,
  gated: readonly Environment[],
): Check {
  const { live } = context;
  const tracked = ofKind(live.inState, githubEnvironment);
  const names = new Set(gated.flatMap(({ reviewers = [] }) => reviewers));
  const known: Reviewer[] = [];
  async function* checkOne(name: string): Check {
    const reviewer = await findReviewer(context, controlPlane, name);
    known.push(reviewer);
    if (name.toLowerCase() === account.login?.toLowerCase()) return;
    if (await hasAccess(context, controlPlane, reviewer)) return;
    await requireGrantable(context, controlPlane, reviewer, tracked);
    yield { change: { type: 'grant-access', reviewer } };
  }
  for (const name of names) yield* attempt(`the reviewer ${name}`, checkOne(name));
  for (const resource of tracked) {
    const wanted = gated.find(({ name }) => name === resource.name)?.reviewers;
    const none = reviewersValue([]);
    if (!wanted || (await live.contentOf(resource)) !== none) continue;
    // If the state has no reviewers either, Terraform adds them.
    if (resource.identity.value === none) continue;
    const reviewers = known.filter(({ name }) => wanted.includes(name));
    yield { change: { type: 'require-reviewers', resource, reviewers } };
  }
}

async function findReviewer(
  { services: { github } }: CheckContext,
  { address }: FoundRepository,
  name: string,
): Promise<Reviewer> {
  const [login = '', slug] = name.split('/');
  if (slug === undefined) {
    const user = await unlessAbsent(github.users.getByUsername({ username: login }));
    if (user?.data.type === 'User') return { name, type: 'User', id: user.data.id };
    return refuse('REVIEWERS_UNENFORCEABLE', `There is no user ${name} on GitHub.`, 'Correct it.');
  }
  const team =
    login.toLowerCase() === address.owner.toLowerCase() &&
    (await unlessHidden(github.teams.getByName({ org: login, team_slug: slug })));
  if (team) return { name, type: 'Team', id: team.data.id, slug };
  return refuse(
    'REVIEWERS_UNENFORCEABLE',
    `${name} is no team of ${address.owner}, or the token cannot see it.`,
    'Correct it, or set GITHUB_TOKEN to a new token that also has the scope read:org or the permission Members read.',
  );
}

/** If the token may not ask, access is assumed. The verification reads the reviewers back. */
async function hasAccess(
  { services: { github } }: CheckContext,
  { address, kind }: FoundRepository,
  { name, slug, id }: Reviewer,
): Promise<boolean> {
  if (kind === 'new') return false;
  if (slug) {
    const teams = await unlessHidden(github.paginate(github.repos.listTeams, at(address)));
    return teams?.some((team) => team.id === id) ?? true;
  }
  const asking = github.repos.checkCollaborator({ ...at(address), username: name });
  return (await unlessHidden(unlessAbsent(asking).then(Boolean))) ?? true;
}

/** Access is given only in our own repository, only to the organization's members, and only once. */
async function requireGrantable(
  { services: { github } }: CheckContext,
  { address, kind }: FoundRepository,
  { name, slug, id }: Reviewer,
  tracked: readonly GitHubResource[],
): Promise<void> {
  const wasRequired = tracked.some(({ identity }) =>
    (JSON.parse(identity.value ?? '[]') as Reviewer[]).some((one) => one.id === id),
  );
  const isMember = async (): Promise<boolean> =>
    slug !== undefined ||
    (await unlessHidden(
      github.orgs.checkMembershipForUser({ org: address.owner, username: name }),
    )) !== undefined;
  if ((kind === 'new' || kind === 'ours') && !wasRequired && (await isMember())) return;
  const invite = `them access at https://github.com/${fullName(address)}/settings/access`;
  refuse(
    'REVIEWERS_UNENFORCEABLE',
    `${name} cannot read ${fullName(address)}, so GitHub would drop that reviewer and promote without approval.`,
    kind === 'new'
      ? `Install without that reviewer, give ${invite}, and add them once they have accepted.`
      : `Give ${invite} and have them accept, or take them out of the file.`,
  );
}
