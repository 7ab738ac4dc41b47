import { copyFile, mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from '@jest/globals';
import { eventually } from '../lab/eventually.js';
import {
  attempt,
  CONTROL_PLANE,
  expectExit,
  GITOPS,
  headOf,
  INSTALL,
  killDuring,
} from './ownership.js';
import { bootstrap, samplesArrive, sharedLab, succeed, writeConfig } from './support.js';

describe('ephemeral environments, with state in the cluster', () => {
  const lab = sharedLab();
  const push = (branch: string, changes: Record<string, string>) =>
    lab.setRepository({ name: CONTROL_PLANE, branches: { [branch]: changes } });

  beforeAll(async () => {
    await writeConfig(lab, { state: { backend: 'kubernetes' } });
    await succeed(lab, INSTALL);
    await samplesArrive(lab, 'dev');
  });

  test('a branch pushed between plan and apply is never written to or deleted', async () => {
    // The delay stands for the time that a person spends reading the plan.
    const create = { method: 'POST', path: 'control-plane/git/refs' };
    lab.fault({ service: 'github', ...create, delayMs: 5000, times: 1 });
    const running = bootstrap(lab, 'env add pr3 --ephemeral');
    let output = '';
    running.all.on('data', (chunk) => (output += chunk));
    await eventually(async () => expect(output).toContain(`branch pr3 in ${CONTROL_PLANE}`), 120);
    expect(await headOf(lab, CONTROL_PLANE, 'pr3')).toBeUndefined();
    await push('pr3', { 'NOTES.md': 'Work in progress\n', 'gitops-repo.yaml': '# A draft\n' });
    const theirs = await headOf(lab, CONTROL_PLANE, 'pr3');
    const added = await running;
    lab.clearFaults();

    expect(await headOf(lab, CONTROL_PLANE, 'pr3')).toBe(theirs);
    expect(added.exitCode).toBe(1);
    await attempt(lab, 'env remove pr3 --ephemeral');
    expect(await headOf(lab, CONTROL_PLANE, 'pr3')).toBe(theirs);
    expect(await headOf(lab, GITOPS, 'pr3')).toBeUndefined();
  });

  test('after a killed job, a fresh checkout reports success only if the branches are gone', async () => {
    const cwd = join(lab.dir, 'next-job');
    await mkdir(cwd);
    await copyFile(join(lab.dir, 'kalypso.yaml'), join(cwd, 'kalypso.yaml'));
    const held = { service: 'github', method: 'PUT', path: '/contents/gitops-repo.yaml' } as const;
    await killDuring(lab, 'env add pr1 --ephemeral', held, () => headOf(lab, CONTROL_PLANE, 'pr1'));

    const remove = () => attempt(lab, 'env remove pr1 --ephemeral', { cwd });
    let outcome = await remove();
    if (outcome.errors.includes('STATE_LOCKED')) {
      const [, id] = /unlock ([\da-f-]{36})/.exec(outcome.said)!;
      await succeed(lab, `unlock ${id} --env pr1`, { cwd });
      outcome = await remove();
    }

    const left = [await headOf(lab, CONTROL_PLANE, 'pr1'), await headOf(lab, GITOPS, 'pr1')];
    // The kill may come before Terraform has stored any state.
    if (left.some(Boolean)) expectExit(outcome, 3, 'NO_STATE');
    else expectExit(outcome, 0);
  });
});
