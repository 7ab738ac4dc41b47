/** What GitHub's documentation leaves open, and only the real service can settle. */
import { at, headOf } from '../../dist/lib/services/github/client.js';
import { scopesOf } from '../../dist/lib/services/github/refusals.js';
import { statusOf } from '../../dist/lib/services/http.js';
import { messageOf } from '../../dist/lib/base/errors.js';
import type { Trial } from './trial.js';

/** Sends what Terraform's provider sends from 6.11. The repository is empty, and is deleted at once. */
export async function askAboutVisibility({ name, services: { github } }: Trial): Promise<string> {
  const { data } = await github.request('POST /user/repos', {
    name: `${name}-probe`,
    visibility: 'private',
  });
  await github.repos.delete({ owner: data.owner.login, repo: data.name }).catch((error) => {
    throw new Error(`Delete ${data.full_name} yourself: ${messageOf(error)}`);
  });
  return data.private
    ? 'Yes. The repository was private from the start.'
    : 'No. The repository was public, so plain Terraform exposes a new one for a moment.';
}

/** Does what the scheduler does before each pull request, with the scheduler's token. */
export async function askAboutBranches(
  { services, gitops, environments }: Trial,
  token: string,
): Promise<string> {
  const github = services.githubAs(token, 'scheduler token');
  const scopes = scopesOf((await github.repos.get(at(gitops))).headers);
  const sha = (await headOf(github, gitops, environments[0]!))!;
  const branch = 'heads/live-probe';
  const refusal = await github.git.createRef({ ...at(gitops), ref: `refs/${branch}`, sha }).then(
    () => github.git.deleteRef({ ...at(gitops), ref: branch }).then(() => undefined),
    (error) => {
      if (![403, 404, 422].includes(statusOf(error) ?? 0)) throw error;
      return messageOf(error);
    },
  );
  if (refusal) return `Yes. The scheduler's token was refused: ${refusal}`;
  if (!scopes) return "The scheduler's fine-grained token made one. If it lacks Workflows: no.";
  return scopes.includes('workflow')
    ? 'Not settled, because the token has that scope. Set KALYPSO_SCHEDULER_TOKEN to one without it.'
    : 'No. A classic token without the scope workflow made one.';
}

/** It must be asked before the test's own push, which could register them too. */
export async function askAboutWorkflows(trial: Trial): Promise<string> {
  const { services, controlPlane, environments } = trial;
  const { actions } = services.github;
  const { data } = await actions.listRepoWorkflows(at(controlPlane));
  const listed = data.workflows.map(({ path, state }) => `${path} (${state})`).join(', ');
  // With no promoted commit, this workflow changes nothing.
  const inputs = { environment: environments[0]!, commit_id: '0'.repeat(40) };
  const dispatch = { ...at(controlPlane), workflow_id: 'check-promote.yaml', ref: 'main', inputs };
  const answer = await actions.createWorkflowDispatch(dispatch).then(
    () => 'Yes. One was started.',
    (error) => (statusOf(error) === 404 ? 'No. Starting one got 404.' : Promise.reject(error)),
  );
  return `${answer} GitHub lists: ${listed || 'none'}.`;
}
