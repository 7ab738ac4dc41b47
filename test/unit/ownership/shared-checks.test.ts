/** One entry in the list of shared checks is all that the preflight and `status` need. */
import { afterEach, expect, test } from '@jest/globals';
import type { SharedCheck, Finding } from '../../../lib/health/checks/check.js';
import './instant-sleep.js';

const { installed, newWorld } = await import('./worlds.js');
const checks = (await import('../../../lib/health/index.js')).SHARED_CHECKS as SharedCheck[];
const { length } = checks;

const FAULT: Finding = {
  state: 'stopped',
  message: 'The wiki is on.',
  remedy: 'Turn it off.',
  warning: 'CONTROL_PLANE_DOUBTFUL',
  error: 'CONTROL_PLANE_INVALID',
};
const wiki: SharedCheck = { id: 'wiki', title: 'Wiki', judge: async () => [FAULT] };

afterEach(() => void checks.splice(length));

test('a shared check refuses a first installation before any write', async () => {
  checks.push(wiki);
  expect(await newWorld({ bringsCluster: true }).run({ name: 'up' })).toMatchObject({
    exitCode: 3,
    codes: ['CONTROL_PLANE_INVALID'],
    said: expect.stringContaining('The wiki is on. Turn it off.'),
    hasChanged: false,
  });
});

test('in a running installation it warns in the preflight, and is a step of status', async () => {
  const world = await installed({ bringsCluster: true });
  checks.push(wiki);
  expect(await world.cli('check')).toMatchObject({
    exitCode: 0,
    warned: expect.arrayContaining(['CONTROL_PLANE_DOUBTFUL']),
  });
  expect(await world.cli('status')).toMatchObject({
    healthy: false,
    links: expect.arrayContaining([
      expect.objectContaining({ id: 'wiki', title: 'Wiki', message: FAULT.message }),
    ]),
  });
});

test("one that cannot finish is named by its title, and hides no other's finding", async () => {
  checks.push(wiki, {
    id: 'pages',
    title: 'Pages',
    judge: () => Promise.reject(new Error('Odd.')),
  });
  const { codes, said } = await newWorld({ bringsCluster: true }).cli('check');
  expect(codes).toEqual(['CONTROL_PLANE_INVALID', 'SERVICE_UNAVAILABLE']);
  expect(said).toContain('Could not check Pages: Odd.');
});
