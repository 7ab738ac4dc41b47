import { copyFile, mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from '@jest/globals';
import { eventually } from '../lab/eventually.js';
import {
  attempt,
  CONTROL_PLANE,
  entryWith,
  expectExit,
  GITOPS,
  headOf,
  INSTALL,
  killDuring,
  namespaceUid,
  remakeNamespace,
  settledWorld,
} from './ownership.js';
import { bootstrap, samplesArrive, sharedLab, succeed, withEdit, writeConfig } from './support.js';

describe('ephemeral environments, with state in the cluster', () => {
  const lab = sharedLab();
  const push = (branch: string, changes: Record<string, string | null>, name = CONTROL_PLANE) =>
    lab.setRepository({ name, branches: { [branch]: changes } });

  beforeAll(async () => {
    await writeConfig(lab, { state: { backend: 'kubernetes' } });
    await succeed(lab, INSTALL);
    for (const name of ['pr7', 'pr8']) await succeed(lab, `env add ${name} --ephemeral`);
    await samplesArrive(lab, 'dev', 'pr7', 'pr8');
  });

  test("env remove keeps a namespace that holds the team's objects, and lists them", async () => {
    await lab.run`kubectl -n pr7 create secret generic acme-root-ca-key --from-literal=tls.key=a`;
    await lab.run`kubectl -n pr7 create role deployer --verb=get --resource=pods`;
    await lab.run`kubectl -n pr7 create ingress web --rule=shop.example/=web:80`;
    await push('pr70', { 'NOTES.md': 'Another pull request\n' });
    const [uid, theirs] = [
      await namespaceUid(lab, 'pr7'),
      await headOf(lab, CONTROL_PLANE, 'pr70'),
    ];
    const outcome = await attempt(lab, 'env remove pr7 --ephemeral');

    expect(await namespaceUid(lab, 'pr7')).toBe(uid);
    await lab.run`kubectl -n pr7 get secret/acme-root-ca-key role/deployer ingress/web`;
    expect(await headOf(lab, CONTROL_PLANE, 'pr7')).toBeUndefined();
    expect(await headOf(lab, GITOPS, 'pr7')).toBeUndefined();
    expect(await headOf(lab, CONTROL_PLANE, 'pr70')).toBe(theirs);
    expectExit(outcome, 0);
    expect(outcome.kept).toEqual(entryWith('namespace pr7', 'acme-root-ca-key'));
    expect(outcome.announced).toContain(`branch pr7 in ${GITOPS}`);
  });

  test("a live one's name cannot be listed as a lasting environment", async () => {
    const before = await settledWorld(lab);
    const outcome = await withEdit(
      lab,
      (config) => (config.environments = ['dev', 'pr8']),
      () => attempt(lab, 'up --yes'),
    );

    expect((await lab.snapshot()).github).toEqual(before.github);
    expectExit(outcome, 3, 'ENVIRONMENT_TAKEN');
  });

  test('env remove keeps a namespace that someone deleted and made again', async () => {
    const uid = await remakeNamespace(lab, 'pr8');
    const outcome = await attempt(lab, 'env remove pr8 --ephemeral');

    expect(await namespaceUid(lab, 'pr8')).toBe(uid);
    expectExit(outcome, 0);
    expect(outcome.kept).toEqual(entryWith('namespace pr8'));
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

  test.each([
    ['control-plane', 'pr20', CONTROL_PLANE],
    ['GitOps', 'pr21', GITOPS],
  ])('with no state, a %s branch is not called gone', async (_role, name, repository) => {
    await push(name, { 'NOTES.md': 'Work in progress\n' }, repository);
    const { github } = await lab.snapshot();
    const outcome = await attempt(lab, `env remove ${name} --ephemeral`);

    expect((await lab.snapshot()).github).toEqual(github);
    expectExit(outcome, 3, 'NO_STATE');
  });

  test('with no state, a declaration is not called gone', async () => {
    const main = await lab.files({ repository: CONTROL_PLANE, branch: 'main' });
    const declaration = main['.environments/dev.yaml']!.replaceAll('"dev"', '"pr22"');
    await push('main', { '.environments/pr22.yaml': declaration });
    const { github } = await lab.snapshot();
    const outcome = await attempt(lab, 'env remove pr22 --ephemeral');
    const after = await lab.snapshot();
    await push('main', { '.environments/pr22.yaml': null });

    expect(after.github).toEqual(github);
    expectExit(outcome, 3, 'NO_STATE');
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
