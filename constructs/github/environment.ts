import { DataGithubTeam } from '@cdktf/provider-github/lib/data-github-team/index.js';
import { DataGithubUser } from '@cdktf/provider-github/lib/data-github-user/index.js';
import { RepositoryEnvironment } from '@cdktf/provider-github/lib/repository-environment/index.js';
import { dataAddress, declare } from '../terraform/logical-ids.js';
import { evaluate, type Expression, expressionOf } from '../terraform/expressions.js';
import { OwnershipRecord, type Owned } from './ownership-record.js';
import { EACH_KEY } from './probe.js';
import type { IRepository } from './repository.js';
import type { Seeding } from './seeding.js';

/** Without `prevent_self_review`, because naming it is an error with provider 5.45. */
const PROTECTION_RULES = ['can_admins_bypass', 'deployment_branch_policy', 'wait_timer'];

export interface GitHubEnvironmentProps {
  readonly repository: IRepository;
  readonly name: string;
  /** Logins and `org/team` names. Without them, the reviewers are the team's to set. */
  readonly reviewers?: readonly string[];
  readonly when: Expression;
}

/** The GitHub environment that holds a link of the chain and gates promotion. */
export function githubEnvironment(seeding: Seeding, props: GitHubEnvironmentProps): Owned {
  const { repository, reviewers } = props;
  const record = new OwnershipRecord(seeding, 'settings', {
    ...props,
    keys: [props.name],
    endpoint: `/environments/${EACH_KEY}`,
    after: repository.readyAfter,
  });
  const environment = new RepositoryEnvironment(record, 'environment', {
    provider: repository.provider,
    repository: repository.name,
    environment: EACH_KEY,
  });
  if (!reviewers) return seeding.handOver(record, environment);
  const lifecycle = { ignore_changes: PROTECTION_RULES };
  if (reviewers.length === 0) return seeding.handOver(record, environment, { lifecycle });
  environment.addOverride('reviewers', [reviewerIds(record, repository, reviewers)]);
  // Reviewers follow the configuration, so their environment is made even after seeding has ended.
  return seeding.handOver(record, environment, { lifecycle, open: undefined });
}

function reviewerIds(
  scope: OwnershipRecord,
  { provider }: IRepository,
  reviewers: readonly string[],
): Record<'users' | 'teams', string> {
  const ids = (source: DataGithubUser | DataGithubTeam, names: string[]): string => {
    const keys = expressionOf(scope, `${source.node.id}_names`, names);
    declare(source, { for_each: evaluate(`toset(${keys})`) });
    return evaluate(`[for reviewer in ${dataAddress(source)} : reviewer.id]`);
  };
  const slug = evaluate('basename(each.key)');
  return {
    users: ids(
      new DataGithubUser(scope, 'users', { provider, username: EACH_KEY }),
      reviewers.filter((name) => !name.includes('/')),
    ),
    teams: ids(
      new DataGithubTeam(scope, 'teams', { provider, slug, summaryOnly: true }),
      reviewers.filter((name) => name.includes('/')),
    ),
  };
}
