import { describe, expect, test } from '@jest/globals';
import { parse } from 'yaml';
import { readWorkFile, report, sharedLab } from './support.js';
import { CLEAR_LINE, CTRL_C, DOWN, ENTER, onTerminal } from './terminal.js';

describe('on a pseudo-terminal', () => {
  const lab = sharedLab();

  const UNSET = {
    KALYPSO_SCHEDULER_TOKEN: undefined,
    KALYPSO_PROMOTION_TOKEN: undefined,
    TF_VAR_scheduler_token: undefined,
    TF_VAR_promotion_token: undefined,
  };

  const start = (args: string, env = {}) => onTerminal(lab, args, env);

  test('Ctrl-C in the wizard exits 130 and writes nothing', async () => {
    const run = start('');
    await run.answer('Which cluster', CTRL_C);
    expect(await run.exitCode()).toBe(130);
    await expect(readWorkFile(lab, 'kalypso.yaml')).rejects.toThrow('ENOENT');
  });

  test('the wizard validates as you type, masks the token, shows the plan, and offers a rollback', async () => {
    lab.fault({ service: 'github', method: 'PUT', path: '/actions/secrets/', status: 403 });
    const run = start('', { ...UNSET, GITHUB_TOKEN: undefined });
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
    await run.answer('For the scheduler', lab.env.KALYPSO_SCHEDULER_TOKEN, ENTER);
    await run.answer('For the promotion', lab.env.KALYPSO_PROMOTION_TOKEN, ENTER);
    await run.answer('Apply this?');
    expect(run.screen()).toContain('+ create repository lab-user/deployments');
    expect(lab.requests().filter(({ method }) => method !== 'GET')).toEqual([]);
    await run.answer('', ENTER);
    await run.answer('Roll this run back?', ENTER);

    expect(await run.exitCode()).toBe(1);
    expect(run.screen()).toMatch(
      /✖ GitOps repository.*Error GITHUB_DENIED.*This run has created:/s,
    );
    for (const token of [lab.env.GITHUB_TOKEN, lab.env.KALYPSO_SCHEDULER_TOKEN])
      expect(run.screen()).not.toContain(token.slice(-12));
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

  test('a broad main token is stored only with consent, is then kept, and status names it', async () => {
    const { GITHUB_TOKEN } = lab.env;
    const env = { KALYPSO_SCHEDULER_TOKEN: GITHUB_TOKEN, KALYPSO_PROMOTION_TOKEN: GITHUB_TOKEN };
    const state = () => readWorkFile(lab, '.kalypso/kalypso/terraform.tfstate');
    expect((await report(lab, 'status')).warnings).not.toContain('TOKEN_TOO_BROAD');
    const run = start('--yes', env);
    await run.answer('anyway?', ENTER);
    expect(await run.exitCode()).toBe(3);
    expect(await state()).not.toContain(GITHUB_TOKEN);

    expect(await report(lab, 'up --yes --store-main-token', { env })).toMatchObject({
      exitCode: 0,
    });
    expect(await state()).toContain(GITHUB_TOKEN);
    const warnings = ['TOKEN_TOO_BROAD', 'TOKEN_TOO_BROAD'];
    expect(await report(lab, 'up', { env })).toMatchObject({
      exitCode: 0,
      changed: false,
      warnings,
    });
    const teammate = { ...UNSET, GITHUB_TOKEN: lab.addToken({ scopes: ['repo', 'workflow'] }) };
    expect(await report(lab, 'check', { env: teammate })).toMatchObject({ exitCode: 0, warnings });
    const { exitCode, said } = await report(lab, 'status', { env: teammate });
    expect(exitCode).toBe(0);
    for (const purpose of ['scheduler', 'promotion'])
      expect(said).toContain(`The ${purpose} token has the scope delete_repo`);
  });

  test('destroy wants the name typed', async () => {
    const before = await lab.snapshot();
    const run = start('destroy');
    await run.answer('Type kalypso', 'yes', ENTER);
    expect(await run.exitCode()).toBe(3);
    expect(await lab.snapshot()).toEqual(before);
  });
});
