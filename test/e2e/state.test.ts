import { copyFile, mkdir, readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { parse } from 'yaml';
import { eventually } from '../lab/eventually.js';
import {
  childrenOf,
  bootstrap,
  ON_CONTEXT,
  readWorkFile,
  report,
  resourcesInState,
  sharedLab,
  succeed,
  writeConfig,
} from './support.js';

describe('state that moves from the folder to Kubernetes, and on to Azure Blob storage', () => {
  const lab = sharedLab();
  const env: Record<string, string> = {};
  const setState = async (state: object) =>
    writeConfig(lab, { ...parse(await readWorkFile(lab, 'kalypso.yaml')), state });

  async function move(state: object) {
    await setState(state);
    const { github } = await lab.snapshot();
    expect(await report(lab, 'up --yes', { env })).toMatchObject({
      exitCode: 0,
      changed: false,
      warnings: [],
    });
    expect((await lab.snapshot()).github).toEqual(github);
  }

  /** A teammate has the file and a GitHub token, and neither our folder nor the stored tokens. */
  async function asTeammate(name: string) {
    const cwd = join(lab.dir, name);
    await mkdir(cwd);
    await copyFile(join(lab.dir, 'kalypso.yaml'), join(cwd, 'kalypso.yaml'));
    const unset = Object.keys(lab.env).filter((key) => /^(TF_VAR|KALYPSO_\w+_TOKEN)/.test(key));
    return { cwd, env: { ...env, ...Object.fromEntries(unset.map((key) => [key, undefined])) } };
  }

  async function lockedThenKilled(teammate: Awaited<ReturnType<typeof asTeammate>>) {
    await lab.github('DELETE', '/repos/lab-user/kalypso-gitops/labels/promoted');
    lab.fault({
      service: 'github',
      method: 'POST',
      path: '/labels$',
      after: true,
      delayMs: 90_000,
      times: 1,
    });
    const first = bootstrap(lab, 'up', { env });
    await eventually(async () =>
      expect((await lab.snapshot()).github['lab-user/kalypso-gitops']!.labels).toHaveProperty(
        'promoted',
      ),
    );
    const second = await report(lab, 'up', teammate);
    expect(second).toMatchObject({ exitCode: 1, errors: ['STATE_LOCKED'] });
    const [, id] = /locked by \S+@\S+ since \d{4}-.*kalypso-bootstrap unlock ([\w-]+)`/s.exec(
      second.said,
    )!;

    const groups = await childrenOf(first.pid!);
    expect(groups).not.toEqual([]);
    first.kill('SIGKILL');
    for (const group of groups) process.kill(-group, 'SIGKILL');
    await first;
    expect(await report(lab, 'plan', { env })).toMatchObject({
      exitCode: 1,
      errors: ['STATE_LOCKED'],
    });
    const waiting = report(lab, 'up --lock-timeout 2m', { env });
    await succeed(lab, `unlock ${id}`, teammate);
    const { exitCode, said } = await waiting;
    if (exitCode !== 0) throw new Error(`The waiting run exited ${exitCode}:\n${said}`);
  }

  test('an edit of the backend never starts from empty, and needs a confirmation', async () => {
    await succeed(lab, `up ${ON_CONTEXT}`);
    await setState({ backend: 'kubernetes' });
    expect(await report(lab, 'plan')).toMatchObject({ exitCode: 3, errors: ['STATE_MOVED'] });
    expect(await report(lab, 'up')).toMatchObject({ exitCode: 3, errors: ['NOT_CONFIRMED'] });
  });

  test('it moves to the kubernetes backend, with a backup', async () => {
    const resources = await resourcesInState(lab);
    await move({ backend: 'kubernetes' });
    expect((await lab.snapshot()).cluster).toHaveProperty([
      'Secret/default/tfstate-default-kalypso',
    ]);
    const backup = (await readdir(join(lab.dir, '.kalypso/kalypso'))).find((file) =>
      file.startsWith('before-move-'),
    );
    expect(JSON.parse(await readWorkFile(lab, `.kalypso/kalypso/${backup}`)).resources).toEqual(
      resources,
    );
  });

  test('there a teammate sees no changes, a lock names its holder, and unlock frees it', async () => {
    const teammate = await asTeammate('first-teammate');
    expect((await succeed(lab, 'plan --detailed-exitcode', teammate)).stdout).toBe('No changes.');
    await lockedThenKilled(teammate);
  });

  test('another machine removes the ephemeral environment that one added', async () => {
    await succeed(lab, 'env add pr9 --ephemeral');
    const removed = await report(lab, 'env remove pr9', await asTeammate('pipeline'));
    expect(removed.removed).toContain('branch pr9 in lab-user/kalypso-gitops');
  });

  test('it moves back to the folder and then to Azurite, where locking works too', async () => {
    await move({ backend: 'local' });
    const storage = await lab.startBlobStorage();
    Object.assign(env, storage.env);
    await move({ backend: 'azurerm', config: storage.config });
    await lockedThenKilled(await asTeammate('second-teammate'));
  });

  test('a second installation in the folder has its own file and state', async () => {
    const file = await readWorkFile(lab, 'kalypso.yaml');
    await succeed(lab, 'init --name qa --create-cluster --create-repos');
    const { changes } = await report(lab, 'plan --name qa');
    expect(changes.map(({ description }: any) => description)).toContain(
      'repository lab-user/qa-gitops',
    );
    expect(parse(await readWorkFile(lab, 'kalypso-qa.yaml')).name).toBe('qa');
    expect(await readWorkFile(lab, 'kalypso.yaml')).toBe(file);
  });
});
