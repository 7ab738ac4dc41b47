import { mkdir, symlink, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { PROJECT } from '../lab/tools.js';
import { sharedLab } from './support.js';

const lab = sharedLab();

const PROGRAM = `
import { setTimeout as sleep } from 'node:timers/promises';
import { destroy, plan } from 'kalypso-bootstrap/runner';

const events = [];
const options = { createCluster: true, createRepos: true };
const host = { onEvent: (event) => events.push(event) };
const { changes } = await plan(options, host);
const refusal = await destroy(options, host).catch(({ exitCode, problems }) => [exitCode, problems[0].code]);
await sleep(100);
const open = process.getActiveResourcesInfo().filter((name) => /TCP|Process|Timeout/.test(name));
console.log(JSON.stringify({ changes, refusal, open, events, exitCode: process.exitCode ?? null }));
`;

test('another program imports the runner, which prints nothing and leaves nothing open', async () => {
  await mkdir(join(lab.dir, 'node_modules'));
  await symlink(PROJECT, join(lab.dir, 'node_modules/kalypso-bootstrap'));
  await writeFile(join(lab.dir, 'program.mjs'), PROGRAM);
  // With this token the runner serves it to the provider, on a port that it must close.
  const env = { ...lab.env, AZURE_TOKEN: lab.azureToken() };
  const { stdout, stderr } = await lab.run({ env })`node program.mjs --name ignored`;
  const { changes, events, ...rest } = JSON.parse(stdout);
  expect({ ...rest, stderr }).toEqual({
    refusal: [3, 'NO_STATE'],
    open: [],
    exitCode: null,
    stderr: '',
  });
  expect(changes).toContainEqual(
    expect.objectContaining({ action: 'create', description: 'AKS cluster kalypso-cluster' }),
  );
  expect(events).toContainEqual({ type: 'step', id: 'plan', title: 'Plan', status: 'done' });
  expect(stdout).not.toContain(env.AZURE_TOKEN);
});
