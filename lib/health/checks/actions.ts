import { fullName, type RepositoryAddress } from '../../../constructs/github/repository-address.js';
import { at, type GitHub } from '../../services/github/client.js';
import { unlessHidden } from '../../services/http.js';
import { commandLine } from '../../base/command-line.js';
import type { WorkflowTraits } from '../../scheduler/index.js';
import { matchesWildcard } from '../../base/patterns.js';
import type { Obstacle } from '../verdict.js';

const GATE_WORKFLOW = '.github/workflows/health-gate.yaml';
/** Nothing dispatches it, and the push that starts it also registers it. */
const CI_WORKFLOW = /\/ci\.ya?ml$/;

interface Policy {
  readonly allowed_actions?: string;
  readonly sha_pinning_required?: boolean;
}

/** `mayPass` if GitHub may only be slow. */
type ActionsFault = Obstacle & { readonly mayPass?: boolean };

/** As `actionsFaults`, for the GitOps repository and its health gate, if it has one. */
export async function gitopsActionsFaults(
  github: GitHub,
  address: RepositoryAddress,
): Promise<ActionsFault[]> {
  // With no ref, GitHub reads the default branch.
  const gate = await unlessHidden(github.repos.getContent({ ...at(address), path: GATE_WORKFLOW }));
  return actionsFaults(github, address, { files: gate ? [GATE_WORKFLOW] : [] });
}

/** Why workflows cannot run in a repository. What the token may not read is no fault. */
export async function actionsFaults(
  github: GitHub,
  address: RepositoryAddress,
  { files = [], actions = [] }: Partial<WorkflowTraits> = {},
): Promise<ActionsFault[]> {
  const name = fullName(address);
  const settings = `https://github.com/${name}/settings/actions`;
  const [policy, listed] = await Promise.all([
    unlessHidden(github.actions.getGithubActionsPermissionsRepository(at(address))),
    files.length > 0
      ? unlessHidden(
          github.paginate(github.actions.listRepoWorkflows, { ...at(address), per_page: 100 }),
        )
      : undefined,
  ]);
  if (policy?.data.enabled === false) {
    const message = `GitHub Actions is turned off for ${name}, so nothing is promoted.`;
    return [{ message, remedy: `Turn it on at ${settings}, or have the organization allow it.` }];
  }
  const faults: ActionsFault[] = [];
  const forbidden = policy ? await forbiddenActions(github, address, policy.data, actions) : [];
  if (forbidden.length > 0) {
    faults.push({
      message: `The Actions policy of ${name} forbids ${forbidden.join(', ')}, which its workflows use.`,
      remedy: `Allow that at ${settings}, or pin each to a full commit id if the policy asks for it.`,
    });
  }
  const stateOf = (file: string): string | undefined =>
    listed?.find(({ path }) => path === file)?.state;
  const off = files.filter((file) => (stateOf(file) ?? 'active') !== 'active');
  if (off.length > 0) {
    faults.push({
      message: `${off.join(', ')} of ${name} ${off.length > 1 ? 'are' : 'is'} disabled, as in a new fork.`,
      remedy: `Enable workflows at https://github.com/${name}/actions.`,
    });
  }
  const unknown = files.filter((file) => listed && !stateOf(file) && !CI_WORKFLOW.test(file));
  if (unknown.length > 0) {
    faults.push({
      message: `GitHub has not registered ${unknown.join(', ')} of ${name}, so nothing can start it.`,
      remedy: `Push any edit of that file to the default branch, without [skip ci]. That takes a push trigger for the file's own path, which \`${commandLine('upgrade')}\` adds to an earlier release's workflows. In a fork, first enable workflows at https://github.com/${name}/actions.`,
      mayPass: true,
    });
  }
  return faults;
}

async function forbiddenActions(
  github: GitHub,
  address: RepositoryAddress,
  { allowed_actions: allowed = 'all', sha_pinning_required: mustPin }: Policy,
  actions: readonly string[],
): Promise<string[]> {
  const selected =
    allowed === 'selected' && actions.length > 0
      ? (await github.actions.getAllowedActionsRepository(at(address))).data
      : {};
  const isAllowed = (action: string): boolean =>
    allowed === 'all' ||
    action.toLowerCase().startsWith(`${address.owner.toLowerCase()}/`) ||
    (/^(actions|github)\//.test(action) && selected.github_owned_allowed === true) ||
    // GitHub does not say who is a verified creator.
    (!/^(actions|github)\//.test(action) && selected.verified_allowed === true) ||
    matchesWildcard(selected.patterns_allowed, action);
  return actions.filter((one) => !isAllowed(one) || (mustPin && !/@[0-9a-f]{40}$/.test(one)));
}
