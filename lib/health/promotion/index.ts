/** Reads back from GitHub everything that promotion needs, whatever Terraform reported. */
import { fullName } from '../../../constructs/github/repository-address.js';
import { PROMOTION_SECRET } from '../../../constructs/layout.js';
import { ROLES } from '../../../constructs/terraform/state-addresses.js';
import { at, type GitHub } from '../../services/github/client.js';
import { unlessAbsent } from '../../services/http.js';
import { commandLine } from '../../base/command-line.js';
import type { Config } from '../../config/load.js';
import { repositoryOf } from '../../config/stack-props.js';
import { readWorkflowsOf, type WorkflowTraits } from '../../scheduler/index.js';
import type { Repositories } from '../../services/github/repositories.js';
import type { Warning } from '../../base/io.js';
import { type HealthLink, type Obstacle, ok, type Verdict } from '../verdict.js';
import { actionsFaults, gitopsActionsFaults } from '../checks/actions.js';
import { readChain } from './chain.js';
import { missingReviewers } from './reviewers.js';
import { missingSecrets, secretNames } from './secrets.js';

export interface Promotion {
  readonly links: readonly HealthLink[];
  /** The environments of the chain that nothing is promoted to. */
  readonly unlinked: readonly string[];
  /** Those whose link cannot be read. */
  readonly unverified: readonly string[];
  /** Those with a reviewer whom GitHub does not require. */
  readonly ungated: readonly string[];
  /** What stops promotion in the team's own workflows, links and secrets. */
  readonly warnings: readonly Warning[];
}

const stopped = (obstacle: Obstacle): Verdict => ({ state: 'stopped', ...obstacle });

export async function readPromotion(
  github: GitHub,
  repositories: Repositories,
  config: Config,
): Promise<Promotion> {
  const { controlPlane } = repositories;
  const chain = config.environments.filter(({ ephemeral }) => !ephemeral);
  const names = chain.map(({ name }) => name);
  const [workflows, ...shown] = await Promise.all([
    readWorkflowsOf(github, controlPlane),
    ...ROLES.map(
      async (role) => (await unlessAbsent(github.repos.get(at(repositories[role]))))?.data,
    ),
  ]);
  const visibility = judgeVisibility(shown, repositories, config);
  // An app's token is shown no rights at all.
  const isReadOnly = shown[0]?.permissions?.pull === true && !shown[0].permissions.push;
  const [actions, inChain, reviewers] = await Promise.all([
    judgeActions(github, repositories, workflows, { environments: names, isReadOnly }),
    readChain(github, controlPlane, names, workflows),
    Promise.all(chain.map((environment) => missingReviewers(github, controlPlane, environment))),
  ]);
  const links: HealthLink[] = [
    { id: 'repositories', title: 'Repositories', ...visibility },
    { id: 'actions', title: 'GitHub Actions', ...actions },
    ...inChain.map(({ state, message, remedy }, index) => {
      const [name = '', ungated] = [names[index], reviewers[index]];
      const verdict =
        ungated && state !== 'stopped' ? stopped(ungated) : { state, message, remedy };
      return { id: `${name}:promotion`, title: `${name}: promotion`, ...verdict };
    }),
  ];
  return {
    links,
    unlinked: names.filter((_, index) => inChain[index]?.exists === false),
    unverified: names.filter((_, index) => inChain[index]?.exists === undefined),
    ungated: names.filter((_, index) => reviewers[index]),
    warnings: links
      .filter(({ state, remedy }) => state === 'waiting' && remedy)
      .map(({ message, remedy }) => ({ code: 'PROMOTION_WILL_NOT_FOLLOW', message, remedy })),
  };
}

/** `shown` is what GitHub says of each repository, in the order of `ROLES`. */
function judgeVisibility(
  shown: readonly ({ readonly private: boolean; readonly visibility?: string } | undefined)[],
  repositories: Repositories,
  config: Config,
): Verdict {
  const seen: string[] = [];
  for (const [index, role] of ROLES.entries()) {
    const data = shown[index];
    if (!data) {
      return stopped({
        message: `${fullName(repositories[role])} is gone, or the token cannot see it.`,
        remedy: 'Use a token that can, or restore it on GitHub.',
      });
    }
    const { create, visibility } = repositoryOf(config, role);
    if (create && visibility !== 'public' && !data.private) {
      return stopped({
        message: `${fullName(repositories[role])} is public, and the settings say ${visibility ?? 'private'}.`,
        remedy: `Run \`${commandLine('up')}\`, or set repositories.visibility to public.`,
      });
    }
    seen.push(data.visibility ?? (data.private ? 'private' : 'public'));
  }
  return ok([...new Set(seen)].join(' and '));
}

async function judgeActions(
  github: GitHub,
  { controlPlane, gitops }: Repositories,
  workflows: WorkflowTraits,
  { environments, isReadOnly }: { environments: readonly string[]; isReadOnly: boolean },
): Promise<Verdict> {
  if (!workflows.present)
    return { state: 'waiting', message: 'The control plane has no workflows that promote.' };
  const [own, others, secrets, missing] = await Promise.all([
    actionsFaults(github, controlPlane, workflows),
    gitopsActionsFaults(github, gitops),
    secretNames(github, gitops, []),
    missingSecrets(github, controlPlane, workflows.secrets, environments),
  ]);
  const [fault] = [...own, ...others];
  if (fault) {
    const { message, remedy, mayPass } = fault;
    // Someone else's control plane can be followed, whatever its settings.
    return { state: isReadOnly ? 'waiting' : mayPass ? 'pending' : 'stopped', message, remedy };
  }
  if (secrets?.includes(PROMOTION_SECRET) === false) {
    return stopped({
      message: `${fullName(gitops)} has no secret ${PROMOTION_SECRET}, so no merge is reported.`,
      remedy: `Run \`${commandLine('up')}\`, or set it at https://github.com/${fullName(gitops)}/settings/secrets/actions.`,
    });
  }
  return missing ? { state: 'waiting', ...missing } : ok('no setting stops the workflows');
}
