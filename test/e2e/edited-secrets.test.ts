import { beforeAll, expect, test } from '@jest/globals';
import { MEMBER_ADDRESS } from '../../constructs/terraform/state-addresses.js';
import { kubectlOn } from './members.js';
import { INSTALL } from './ownership.js';
import { bootstrap, report, sharedLab, succeed } from './support.js';

const lab = sharedLab();
const [home, east] = [kubectlOn(lab, 'lab'), kubectlOn(lab, 'east')];
const FLUX = '--namespace flux-system secret gh-repo-secret';
const SCHEDULER = '--namespace kalypso-system secret gh-repo-secret';
const MEMBER = '--namespace flux-system secret kalypso-member-east';

const edit = (kubectl: typeof home, secret: string, key: string) =>
  kubectl(`patch ${secret} --patch {"data":{"${key}":"${btoa('stale')}"}}`);
const read = async (kubectl: typeof home, secret: string, key: string) =>
  atob(await kubectl(`get ${secret} --output jsonpath={.data.${key}}`));
const pods = () => home('get pods --namespace kalypso-system --output name');

beforeAll(async () => {
  await Promise.all([
    lab.addCluster({ name: 'east' }),
    succeed(lab, `${INSTALL} --environments dev`),
  ]);
});

test("up restores Flux's Secret, which its plan names, and restarts nothing", async () => {
  const [token, before] = [lab.env.KALYPSO_SCHEDULER_TOKEN, await pods()];
  await edit(home, FLUX, 'password');
  const plan = await report(lab, 'plan');
  expect(plan.repairs).toEqual([expect.stringContaining('Secret gh-repo-secret in flux-system')]);
  expect(await read(home, FLUX, 'password')).toBe('stale');

  const run = await report(lab, 'up');
  expect(run).toMatchObject({ exitCode: 0, changed: true });
  expect(await read(home, FLUX, 'password')).toBe(token);
  expect(await pods()).toBe(before);
  for (const text of [token, btoa(String(token))])
    expect(JSON.stringify([plan, run])).not.toContain(text);
});

test("up restores the scheduler's deleted Secret, and restarts the scheduler once", async () => {
  const before = await pods();
  await home(`delete ${SCHEDULER}`);
  expect((await report(lab, 'plan')).repairs).toEqual([
    expect.stringContaining('Secret gh-repo-secret in kalypso-system'),
    expect.stringContaining('as needing a restart'),
    expect.stringContaining('restart the pods of kalypso-scheduler-controller-manager'),
  ]);
  const { stderr } = await succeed(lab, 'up');

  expect(stderr).toContain('Scheduler');
  expect(stderr).not.toContain('bug in the provider');
  expect(await read(home, SCHEDULER, 'token')).toBe(lab.env.KALYPSO_SCHEDULER_TOKEN);
  expect(await pods()).not.toBe(before);
  expect(await report(lab, 'up')).toMatchObject({ exitCode: 0, changed: false });
});

test("up restores a member's edited and deleted Secrets, which its plan names", async () => {
  await succeed(lab, 'member add east --env dev --member-context east');
  const token = lab.env.KALYPSO_MEMBER_TOKEN;
  await edit(east, MEMBER, 'password');
  await east(`delete ${FLUX}`);
  const plan = await report(lab, 'plan');
  expect(plan.members[0].changes).toEqual(
    expect.arrayContaining([
      expect.objectContaining({ action: 'update', address: MEMBER_ADDRESS.secret }),
      expect.objectContaining({ action: 'create', address: MEMBER_ADDRESS.workloadsSecret }),
    ]),
  );
  expect(await read(east, MEMBER, 'password')).toBe('stale');

  const run = await report(lab, 'up --member east');
  expect(run.exitCode).toBe(0);
  for (const secret of [MEMBER, FLUX]) expect(await read(east, secret, 'password')).toBe(token);
  for (const text of [token, btoa(String(token))])
    expect(JSON.stringify([plan, run])).not.toContain(text);
});

test("a Secret of the team's that has the name stays as it is", async () => {
  await home(`delete ${SCHEDULER}`);
  await home(
    'create --namespace kalypso-system secret generic gh-repo-secret --from-literal token=theirs',
  );
  const run = await report(lab, 'up --no-members');

  expect(run.warnings).toContain('TOKEN_NOT_STORED');
  expect(run.changed).toBe(false);
  expect(await read(home, SCHEDULER, 'token')).toBe('theirs');
});

test('the remedy of status for that Secret works', async () => {
  const { all } = await bootstrap(lab, 'status');
  const [, command] = /replaced its Secret\. Run `kubectl ([^`]+)`/.exec(all)!;
  await home(command!);
  await succeed(lab, 'up --no-members');

  expect(await read(home, SCHEDULER, 'token')).toBe(lab.env.KALYPSO_SCHEDULER_TOKEN);
});
