/** Each refusal names its real cause, and following its remedy gets past it. */
import { mkdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { ON_CONTEXT, report, sharedLab, succeed } from './support.js';

const lab = sharedLab();
const IN_ORG = `${ON_CONTEXT} --org lab-org`;
const GITOPS = 'lab-org/kalypso-gitops';
const SCOPES = ['repo', 'workflow', 'delete_repo'];

test('a token without SAML authorization gets the link', async () => {
  const secret = lab.addToken({ scopes: SCOPES, unauthorizedFor: ['lab-org'] });
  const check = () => report(lab, `check ${IN_ORG}`, { env: { GITHUB_TOKEN: secret } });
  const { errors, said } = await check();
  expect([...new Set(errors)]).toEqual(['GITHUB_SSO_REQUIRED']);
  expect(said).toContain('https://github.com/orgs/lab-org/sso?authorization_request=');

  lab.changeToken({ secret, unauthorizedFor: [] });
  expect(await check()).toMatchObject({ exitCode: 0 });
});

test("an app's user token may run the checks, and is never stored", async () => {
  const permissions = { administration: 'write', contents: 'write' } as const;
  const GITHUB_TOKEN = lab.addToken({ prefix: 'ghu_', permissions });
  const check = (env: object) => report(lab, `check ${IN_ORG}`, { env: { GITHUB_TOKEN, ...env } });
  const unset = { KALYPSO_SCHEDULER_TOKEN: '', TF_VAR_scheduler_token: '' };
  expect((await check(unset)).errors).toEqual(['CREDENTIAL_MISSING']);
  const given = { ...unset, KALYPSO_SCHEDULER_TOKEN: GITHUB_TOKEN };
  expect((await check(given)).errors).toEqual(['GITHUB_TOKEN_INVALID']);
  expect(await check({})).toMatchObject({ exitCode: 0 });
});

test("a stale entry in the user's Helm repositories does not stop an install", async () => {
  const HOME = join(lab.dir, 'home-with-helm');
  await mkdir(HOME);
  const url = lab.env.KALYPSO_SCHEDULER_CHART_REPOSITORY!;
  await lab.run({ env: { ...lab.env, HOME } })`helm repo add unrelated ${url}`;
  await rm(join(HOME, '.cache/helm'), { recursive: true });
  expect(await report(lab, `up ${IN_ORG}`, { env: { HOME } })).toMatchObject({ exitCode: 0 });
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
    said: expect.stringMatching(/could not be removed.*Add delete_repo to the token/s),
  });

  lab.changeToken({ secret, scopes: SCOPES });
  expect(await destroy()).toMatchObject({ exitCode: 0, warnings: [] });
  expect((await lab.snapshot()).github).toEqual({});
});
