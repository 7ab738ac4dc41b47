/** What the checks refuse in brought repositories, before anything is written. */
import { beforeAll, expect, test } from '@jest/globals';
import { stringify } from 'yaml';
import { arrangeControlPlane, arrangeGitOps, THEIR_CONTROL_PLANE } from '../../e2e/brought.js';
import { brought, kalypsoObject, outside, refused, succeed } from './checking.js';

beforeAll(async () => {
  await arrangeControlPlane(outside);
  await arrangeGitOps(outside);
});

test('a missing, empty or read-only repository', async () => {
  await outside.setRepository({ name: 'empty' });
  await refused(brought('lab-user/empty', 'lab-user/nowhere'), [
    'REPOSITORY_EMPTY',
    'REPOSITORY_NOT_FOUND',
  ]);
  await arrangeControlPlane(outside, {
    name: 'others/platform',
    gitops: 'others/gitops',
    permission: 'read',
  });
  await arrangeGitOps(outside, {
    name: 'others/gitops',
    controlPlane: 'others/platform',
    permission: 'read',
  });
  expect(
    await refused(brought('others/platform', 'others/gitops'), ['REPOSITORY_READ_ONLY']),
  ).toContain('gh repo fork others/gitops');
});

test('a control plane needs only read access, until an environment is added', async () => {
  await arrangeControlPlane(outside, { name: 'others/readable', permission: 'read' });
  const flags = brought('git@github.com:Others/Readable.git');
  expect(await outside.cli(`check ${flags}`)).toMatchObject({
    exitCode: 0,
    warned: ['PROMOTION_WILL_NOT_FOLLOW', 'PROMOTION_WILL_NOT_FOLLOW'],
    said: expect.stringMatching(/promotion token .* cannot write others\/readable/i),
  });
  await refused(`${flags} --environments dev,stage`, ['REPOSITORY_READ_ONLY']);
});

test('an added environment whose link the workflows cannot read gets the whole expression', async () => {
  const workflow = 'jobs:\n  a:\n    env: { NEXT: "${{ secrets.NEXT_ENVIRONMENT }}" }\n';
  const main = Object.fromEntries(
    ['cd', 'check-promote'].map((name) => [`.github/workflows/${name}.yaml`, workflow]),
  );
  await arrangeControlPlane(outside, { name: 'lab-org/secretive', branches: { main } });
  const { said } = await outside.cli(`check ${brought('lab-org/secretive')} --environments dev,qa`);
  expect(said).toMatch(/vars\.NEXT_ENVIRONMENT .*vars\[format\('NEXT_ENVIRONMENT_\{0\}'/);
});

test('ci.package says that it seeds nothing in a brought control plane', async () => {
  outside.world.write('ci.yaml', stringify({ ci: { package: './tool.tgz' } }));
  expect((await outside.cli(`check ${brought()} --config ci.yaml`)).warned).toEqual([
    'PREVIEW_NOT_SEEDED',
  ]);
});

test('a control plane that writes elsewhere, with the edit to make', async () => {
  const said = await refused(
    `--kube-context lab --control-plane-repo ${THEIR_CONTROL_PLANE} --create-repos`,
    ['GITOPS_MISMATCH'],
  );
  expect(said).toMatch(
    /gitops-repo\.yaml, line \d+.*repo: https:\/\/github\.com\/lab-user\/kalypso-gitops/,
  );
});

test('a source on another host is refused, also where a scheduler runs', async () => {
  const workload = { repo: 'https://github.com.example/a/b', branch: 'main', path: '.' };
  const dev = { 'shop.yaml': kalypsoObject('WorkloadRegistration', { workload }) };
  await arrangeControlPlane(outside, { name: 'lab-org/leaks', branches: { dev } });
  outside.world.write('running.yaml', stringify({ scheduler: { install: false } }));
  const { codes, said } = await outside.cli(
    `check ${brought('lab-org/leaks')} --config running.yaml`,
  );
  expect(codes).toContain('CONTROL_PLANE_INVALID');
  expect(said).toMatch(/dev:shop\.yaml:\d+: .*scheduler's token/);
});

test('a control plane that would stop the scheduler, and a protected main', async () => {
  await arrangeControlPlane(outside, {
    name: 'lab-org/broken',
    branches: { dev: { 'values.yaml': 'replicas: 2\n' } },
    rulesets: [{ branches: ['main'], rules: ['pull_request'] }],
  });
  const said = await refused(`${brought('lab-org/broken')} --environments dev,stage`, [
    'BRANCH_PROTECTED',
    'CONTROL_PLANE_INVALID',
  ]);
  expect(said).toContain('dev:values.yaml:1');
  expect((await outside.cli('validate lab-org/broken')).exitCode).toBe(3);
});

test("people's pull requests and folders that the scheduler would delete", async () => {
  await arrangeControlPlane(outside, { name: 'lab-org/busy', gitops: 'lab-org/busy-gitops' });
  await arrangeGitOps(outside, {
    ...{ name: 'lab-org/busy-gitops', controlPlane: 'lab-org/busy' },
    branches: { dev: { 'docs/runbook.md': 'Ours\n' } },
    pullRequests: [{ base: 'dev' }],
  });
  const flags = brought('lab-org/busy', 'lab-org/busy-gitops');
  expect(await refused(flags, ['GITOPS_CONTENT_AT_RISK'])).toMatch(
    /close https:\S+\/pull\/1.*delete docs\//s,
  );
  expect(await outside.cli(`check ${flags} --allow-destroy`)).toMatchObject({
    exitCode: 0,
    warned: ['GITOPS_CONTENT_AT_RISK'],
  });
});

test('a fork that still reads its origin gets one error, in its own declaration', async () => {
  await arrangeControlPlane(outside, {
    ...{ name: 'others/origin', gitops: 'others/gitops', permission: 'read' },
    branches: { dev: { 'values.yaml': 'replicas: 2\n' } },
  });
  const path = '.environments/dev.yaml';
  const declaration = (await outside.files({ repository: 'others/origin', branch: 'main' }))[path]!;
  const name = 'lab-org/new-fork';
  await arrangeControlPlane(outside, { name, branches: { main: { [path]: declaration } } });
  expect(await refused(brought(name), ['GITOPS_MISMATCH'])).toMatch(
    /In \.environments\/dev\.yaml, line \d+, on main, write "repo: \S+new-fork"/,
  );
  const main = { [path]: declaration.replace('others/origin', name) };
  await outside.setRepository({ name, branches: { main } });
  await succeed(`check ${brought(name)}`);
});

test("a fork's settings, and workflows whose secrets and links are missing", async () => {
  const [name, gitops] = ['lab-org/fork', 'lab-org/fork-gitops'];
  const workflow = 'jobs:\n  a:\n    env: { TOKEN: "${{ secrets.CD_TOKEN }}" }\n';
  await arrangeControlPlane(outside, {
    ...{ name, gitops, workflowStates: { 'ci.yaml': 'disabled_fork' } },
    branches: { main: { '.github/workflows/cd.yaml': workflow } },
  });
  await arrangeGitOps(outside, { name: gitops, controlPlane: name, hasIssues: false });
  const said = await refused(brought(name, gitops), ['ACTIONS_DISABLED']);
  expect(said).toContain('has issues turned off');
  expect(said).toContain('secrets that are not set: CD_TOKEN');

  await outside.setRepository({ name, workflowStates: {}, secrets: { CD_TOKEN: 'set' } });
  await outside.setRepository({ name: gitops, hasIssues: true });
  expect(await outside.cli(`check ${brought(name, gitops)}`)).toMatchObject({
    exitCode: 0,
    warned: [],
  });
});

test("a stale file in a live target's folder stays, and an unreadable workload goes whole", async () => {
  const [name, gitops] = ['lab-org/running', 'lab-org/running-gitops'];
  const workload = { repo: 'https://github.com/others/shop', branch: 'main', path: '.' };
  const dev = {
    'shop.yaml': kalypsoObject('WorkloadRegistration', { workload, workspace: 'shop' }),
    'shop-policy.yaml': kalypsoObject('SchedulingPolicy', {
      deploymentTargetSelector: { workspace: 'shop', labelSelector: {} },
      clusterTypeSelector: { labelSelector: {} },
    }),
  };
  const files = { 'default/shop-web/reconciler.yaml': '', 'default/shop-web/old.yaml': '' };
  const retired = { 'workload/kustomization.yaml': null, 'workload/README.md': 'Retired' };
  await arrangeControlPlane(outside, {
    name,
    gitops,
    branches: { dev, 'kalypso/sample': retired },
  });
  await arrangeGitOps(outside, { name: gitops, controlPlane: name, branches: { dev: files } });
  expect(await refused(brought(name, gitops), ['GITOPS_CONTENT_AT_RISK'])).toContain(
    'delete default/shop-web/, unless its token can read https://github.com/others/shop',
  );

  const deploymentTargets = [{ name: 'web', environment: 'dev', manifests: workload }];
  const main = { 'workload.yaml': kalypsoObject('Workload', { deploymentTargets }) };
  await outside.setRepository({ name: 'others/shop', permission: 'read', branches: { main } });
  expect(await outside.cli(`check ${brought(name, gitops)}`)).toMatchObject({
    exitCode: 0,
    warned: expect.arrayContaining(['GITOPS_FILE_STALE']),
    said: expect.stringContaining('default/shop-web/old.yaml'),
  });
});
