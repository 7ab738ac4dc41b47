import { expect, test } from '@jest/globals';
import { documentedTokens } from './documented-tokens.js';
import { ON_CONTEXT, report, sharedLab, succeed } from './support.js';

const lab = sharedLab();
const [GITOPS, RENAMED] = ['lab-user/kalypso-gitops', 'lab-user/archive'];
const repositories = async () => (await lab.snapshot()).github;
let theirs: unknown;

test('the plan names the cluster and the visibility', async () => {
  expect((await succeed(lab, `plan ${ON_CONTEXT}`)).stdout).toMatch(
    /On the kubeconfig context lab:.*create repository lab-user\/kalypso-gitops\W+private/s,
  );
});

test("a personal account's repository is private from its first moment, also under a name that redirects", async () => {
  await lab.setRepository({ name: GITOPS, branches: { main: { 'README.md': 'Ours\n' } } });
  await lab.github('PATCH', `/repos/${GITOPS}`, { name: 'archive' });
  expect((await lab.github('GET', `/repos/${GITOPS}`)).status).toBe(301);
  theirs = (await repositories())[RENAMED];

  // With every later write refused, the repositories stay as they were created.
  for (const method of ['PATCH', 'PUT', 'POST'])
    lab.fault({ service: 'github', method, path: '^/repos/', status: 403 });
  expect(await report(lab, `up ${ON_CONTEXT}`)).toMatchObject({
    exitCode: 1,
    warnings: expect.arrayContaining(['NAME_REDIRECTS']),
  });
  expect(await repositories()).toMatchObject({
    'lab-user/kalypso-control-plane': { settings: { private: true } },
    [GITOPS]: { settings: { private: true } },
  });
});

test('a rollback leaves the renamed repository as it was', async () => {
  lab.clearFaults();
  await succeed(lab, 'rollback --yes', { env: documentedTokens(lab) });
  expect(await repositories()).toEqual({ [RENAMED]: theirs });
});
