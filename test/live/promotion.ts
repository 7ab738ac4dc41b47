/** Does what a team does: pushes to main, and merges the scheduler's pull requests. */
import { setTimeout as sleep } from 'node:timers/promises';
import { at, readFile } from '../../dist/lib/services/github/client.js';
import { statusOf } from '../../dist/lib/services/http.js';
import { TRACKING_FILE } from '../lab/chain.js';
import type { Trial } from './trial.js';

const POLL_MS = 5000;
const TEMPLATE = 'templates/namespace.yaml';
const RENDERED = 'default/sample-web/namespace.yaml';
const LABEL = 'live-test: promoted';

export async function promoteCommit(trial: Trial, waitMinutes: number): Promise<string> {
  async function waitFor(what: string, hasHappened: () => Promise<boolean>): Promise<void> {
    const deadline = Date.now() + waitMinutes * 60_000;
    while (!(await hasHappened())) {
      if (Date.now() > deadline) throw new Error(`${what} did not come in ${waitMinutes} minutes.`);
      await sleep(POLL_MS, undefined, { signal: trial.signal });
    }
  }
  trial.signal.throwIfAborted();
  const commit = await pushLabel(trial);
  for (const environment of trial.environments) {
    await waitFor(`A pull request with the change for ${environment}`, () =>
      mergeProposal(trial, environment, commit),
    );
    await waitFor(`The status kalypso/${environment}`, () =>
      hasSucceeded(trial, environment, commit),
    );
  }
  return `${commit.slice(0, 7)} was rendered, merged and reported in ${trial.environments.join(', then in ')}.`;
}

async function pushLabel({ services: { github }, controlPlane }: Trial): Promise<string> {
  const { text, sha } = (await readFile(github, controlPlane, 'main', TEMPLATE))!;
  const { data } = await github.repos.createOrUpdateFileContents({
    ...{ ...at(controlPlane), branch: 'main', path: TEMPLATE, sha },
    message: 'Label every namespace',
    content: Buffer.from(text.replace(/^( +)labels:\n/m, `$&$1  ${LABEL}\n`)).toString('base64'),
  });
  return data.commit.sha!;
}

async function mergeProposal(
  { services: { github }, gitops }: Trial,
  base: string,
  commit: string,
): Promise<boolean> {
  for (const { number, head, labels } of (await github.pulls.list({ ...at(gitops), base })).data) {
    const read = async (path: string) => (await readFile(github, gitops, head.sha, path))?.text;
    if (!labels.some(({ name }) => name === 'promoted')) continue;
    if ((await read(TRACKING_FILE)) !== commit || !(await read(RENDERED))?.includes(LABEL))
      continue;
    // The scheduler may replace a pull request at any moment.
    return github.pulls.merge({ ...at(gitops), pull_number: number, sha: head.sha }).then(
      () => true,
      (error) => ([405, 409].includes(statusOf(error) ?? 0) ? false : Promise.reject(error)),
    );
  }
  return false;
}

async function hasSucceeded(
  { services: { github }, controlPlane }: Trial,
  environment: string,
  ref: string,
): Promise<boolean> {
  const { data } = await github.repos.getCombinedStatusForRef({ ...at(controlPlane), ref });
  return data.statuses.some(
    ({ context, state }) => context === `kalypso/${environment}` && state === 'success',
  );
}
