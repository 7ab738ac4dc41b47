/** Each refusal names its real cause, and following its remedy gets past it. */
import { chmod, copyFile, mkdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { eventually } from '../lab/eventually.js';
import { documentedTokens } from './documented-tokens.js';
import { CLI, ON_CONTEXT, report, sharedLab, succeed } from './support.js';

const lab = sharedLab();
const IN_ORG = `${ON_CONTEXT} --org lab-org`;
const GITOPS = 'lab-org/kalypso-gitops';
const SCOPES = ['repo', 'workflow', 'delete_repo'];

test('a namespace that hangs gives its own reason', async () => {
  const held = 'configmap held --namespace kalypso-system'.split(' ');
  const setFinalizers = (...finalizers: string[]) =>
    lab.run`kubectl patch ${held} --type merge -p ${JSON.stringify({ metadata: { finalizers } })}`;
  await lab.run`kubectl create namespace kalypso-system`;
  await lab.run`kubectl create ${held}`;
  await setFinalizers('example.com/backup');
  await lab.run`kubectl delete namespace kalypso-system --wait=false`;
  await eventually(async () =>
    expect((await report(lab, `check ${IN_ORG}`)).said).toMatch(
      /is being deleted.*example\.com\/backup.*take them off/s,
    ),
  );

  await setFinalizers();
  await lab.run`kubectl wait --for delete namespace kalypso-system --timeout 2m`;
  await succeed(lab, `check ${IN_ORG}`);
});

test('a home folder that cannot be written changes nothing', async () => {
  const HOME = join(lab.dir, 'read-only-home');
  await mkdir(HOME);
  await copyFile(lab.env.TF_CLI_CONFIG_FILE, join(HOME, '.terraformrc'));
  await chmod(HOME, 0o555);
  // File modes bind root only without this capability.
  const flags = ['--bounding-set=-dac_override', '--inh-caps=-dac_override'];
  const drop = process.getuid!() === 0 ? flags : [];
  const run = lab.run({ env: { ...lab.env, HOME, TF_CLI_CONFIG_FILE: undefined }, reject: false });
  expect(await run`setpriv ${drop} mkdir ${HOME}/probe`).toMatchObject({ exitCode: 1 });
  expect(await run`setpriv ${drop} node ${CLI} plan ${IN_ORG.split(' ')}`).toMatchObject({
    exitCode: 0,
  });
  await chmod(HOME, 0o755);
});

test("a stale entry in the user's Helm repositories does not stop an install with the documented tokens", async () => {
  const HOME = join(lab.dir, 'home-with-helm');
  await mkdir(HOME);
  const url = lab.env.KALYPSO_SCHEDULER_CHART_REPOSITORY!;
  await lab.run({ env: { ...lab.env, HOME } })`helm repo add unrelated ${url}`;
  await rm(join(HOME, '.cache/helm'), { recursive: true });
  await succeed(lab, `up ${IN_ORG}`, { env: { HOME, ...documentedTokens(lab) } });
});

test('a deleted sync of main is named by status, and up restores it', async () => {
  await lab.run`kubectl --namespace flux-system delete gitrepository control-plane`;
  expect(await report(lab, 'status')).toMatchObject({
    exitCode: 4,
    said: expect.stringMatching(/GitRepository control-plane does not exist\..*up` restores it/s),
  });

  await succeed(lab, 'up');
  expect(await report(lab, 'up')).toMatchObject({ exitCode: 0, changed: false });
});

test('an archived repository is called that', async () => {
  await lab.setRepository({ name: GITOPS, archived: true });
  const { errors, said } = await report(lab, 'check');
  expect(errors).toEqual(['REPOSITORY_READ_ONLY']);
  expect(said).toContain(`Unarchive it at https://github.com/${GITOPS}/settings`);

  await lab.setRepository({ name: GITOPS, archived: false });
  await succeed(lab, 'check');
});

test('a missing delete_repo is a warning beforehand, and the remedy afterwards', async () => {
  const secret = lab.addToken({ scopes: ['repo', 'workflow'] });
  const destroy = () =>
    report(lab, 'destroy --yes --delete-repos', { env: { GITHUB_TOKEN: secret } });
  expect(await destroy()).toMatchObject({
    errors: ['REMOVAL_INCOMPLETE'],
    warnings: ['TOKEN_CANNOT_DELETE'],
    said: expect.stringMatching(/could not be removed.*a new token from \S+delete_repo/s),
  });

  lab.changeToken({ secret, scopes: SCOPES });
  expect(await destroy()).toMatchObject({ exitCode: 0, warnings: [] });
  expect((await lab.snapshot()).github).toEqual({});
});
