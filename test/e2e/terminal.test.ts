import { describe, expect, test } from '@jest/globals';
import { parse } from 'yaml';
import { readWorkFile, sharedLab } from './support.js';
import { CLEAR_LINE, CTRL_C, DOWN, ENTER, onTerminal } from './terminal.js';

describe('on a pseudo-terminal', () => {
  const lab = sharedLab();

  const start = (args: string, env = {}) => onTerminal(lab, args, env);

  test('Ctrl-C in the wizard exits 130 and writes nothing', async () => {
    const run = start('');
    await run.answer('Which cluster', CTRL_C);
    expect(await run.exitCode()).toBe(130);
    await expect(readWorkFile(lab, 'kalypso.yaml')).rejects.toThrow('ENOENT');
  });

  test('the wizard validates as you type, masks the token, shows the plan, and offers a rollback', async () => {
    lab.fault({ service: 'github', method: 'PUT', path: '/actions/secrets/', status: 403 });
    const run = start('', { GITHUB_TOKEN: undefined });
    await run.answer('Which cluster', DOWN, DOWN, ENTER);
    await run.answer('Which context?', ENTER);
    await run.answer('Which GitHub repositories', ENTER);
    await run.answer('Control-plane repository', ENTER);
    await run.answer('GitOps repository', 'deployments', ENTER);
    await run.answer('GitHub organization', ENTER);
    await run.answer('Environments', 'pre-prod');
    await run.answer('hyphen', CLEAR_LINE, 'dev', ENTER);
    await run.answer('state live', ENTER);
    await run.answer('GitHub token', lab.env.GITHUB_TOKEN, ENTER);
    await run.answer('Apply this?');
    expect(run.screen()).toContain('+ create repository lab-user/deployments');
    expect(lab.requests().filter(({ method }) => method !== 'GET')).toEqual([]);
    await run.answer('', ENTER);
    await run.answer('Roll this run back?', ENTER);

    expect(await run.exitCode()).toBe(1);
    expect(run.screen()).toMatch(
      /✖ GitOps repository.*Error GITHUB_DENIED.*This run has created:/s,
    );
    expect(run.screen()).not.toContain(lab.env.GITHUB_TOKEN.slice(-12));
    expect(parse(await readWorkFile(lab, 'kalypso.yaml'))).toMatchObject({
      cluster: { kubeContext: 'lab' },
      repositories: { controlPlane: 'kalypso-control-plane', gitops: 'deployments' },
    });
  });

  test('a complete file is asked only for the confirmation, and NO_COLOR is honoured', async () => {
    lab.clearFaults();
    const run = start('', { NO_COLOR: '1' });
    await run.answer('Apply this?', ENTER);
    expect(await run.exitCode()).toBe(0);
    expect(run.screen()).toMatch(/✔ GitOps repository +\d+s/);
    // eslint-disable-next-line no-control-regex
    expect(run.raw()).not.toMatch(/\x1b\[3\dm/);
  });

  test('destroy wants the name typed', async () => {
    const before = await lab.snapshot();
    const run = start('destroy');
    await run.answer('Type kalypso', 'yes', ENTER);
    expect(await run.exitCode()).toBe(3);
    expect(await lab.snapshot()).toEqual(before);
  });
});
