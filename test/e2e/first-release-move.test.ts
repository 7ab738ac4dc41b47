/** A state that the first release wrote goes through the `moved` blocks, in each way of applying. */
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { beforeAll, expect, test } from '@jest/globals';
import { currentAddress } from '../../constructs/terraform/state-addresses.js';
import { PROJECT } from '../lab/tools.js';
import { buildFirstRelease, withFirstRelease } from './first-release.js';
import { moduleAt } from './stacks.js';
import { cdktf, readWorkFile, resourcesInState, sharedLab, succeed } from './support.js';
import { terraform, writeConfig, writesDuring } from './support.js';

const STATE = '.kalypso/kalypso/terraform.tfstate';
const NOTHING_ELSE = /Plan: \d+ to add, 0 to change, 0 to destroy/;

withFirstRelease('a state of the first release', () => {
  const lab = sharedLab();
  let firstRelease: string;
  let written: string;
  let before: Record<string, unknown>;

  /** What the resources in state are called by their services, by address. */
  const idsInState = async () =>
    Object.fromEntries(
      (await resourcesInState(lab))
        .filter(({ mode }) => mode === 'managed')
        .flatMap(({ module, type, name, instances }) =>
          instances.map(({ index_key: key, attributes }: any) => [
            [module, type, name].filter(Boolean).join('.') + (key ? `["${key}"]` : ''),
            attributes.id,
          ]),
        ),
    );

  async function exported(folder: string) {
    const env = { TF_VAR_kubeconfig_paths: JSON.stringify([lab.env.KUBECONFIG]) };
    const module = moduleAt(lab, folder, 'terraform', env);
    await module.run('init', '-reconfigure', `-backend-config=path=${join(lab.dir, STATE)}`);
    return module;
  }

  async function expectMoved(apply: () => Promise<unknown>) {
    await writeFile(join(lab.dir, STATE), written);
    expect(await writesDuring(lab, apply)).toEqual([]);
    const moved = Object.entries(before).map(([address, id]) => [currentAddress(address), id]);
    expect(await idsInState()).toMatchObject(Object.fromEntries(moved));
  }

  beforeAll(async () => {
    firstRelease = await buildFirstRelease(join(lab.dir, 'first-release'));
    await writeConfig(lab, {
      cluster: { kubeContext: 'lab' },
      github: { org: 'lab-org' },
      repositories: { create: true, visibility: 'public' },
      environments: ['dev', { name: 'prod', reviewers: ['lab-user'] }],
    });
    const cli = join(firstRelease, 'lib/cli.js');
    await lab.run`node ${cli} up --yes`;
    for (const folder of ['module', 'stale']) await lab.run`node ${cli} export --out ${folder}`;
    [written, before] = [await readWorkFile(lab, STATE), await idsInState()];
    expect(Object.keys(before).length).toBeGreaterThan(80);
  }, 600_000);

  test('moves under the runner, which says so', async () => {
    await expectMoved(async () =>
      expect((await succeed(lab, 'up')).all).toContain('has moved into modules'),
    );
    expect(await terraform(lab, 'plan', '-detailed-exitcode')).toMatchObject({ exitCode: 0 });
  });

  test("is then safe from the first release's runner and export", async () => {
    const [stale, moved] = [await exported('stale'), await idsInState()];
    const runner = () => lab.run({ all: true })`node ${join(firstRelease, 'lib/cli.js')} up --yes`;
    for (const apply of [runner, () => stale.apply()]) {
      const refusing = () => expect(apply()).rejects.toThrow('needs_a_newer_kalypso_bootstrap');
      expect(await writesDuring(lab, refusing)).toEqual([]);
    }
    expect(await idsInState()).toEqual(moved);
  });

  test('moves under an export that replaces that one', async () => {
    await succeed(lab, 'export --out module');
    const module = await exported('module');
    await expectMoved(async () => expect((await module.apply()).stdout).toMatch(NOTHING_ELSE));
    await module.settle();
  });

  test('moves under cdktf deploy', async () => {
    const deploy = ['deploy', '--auto-approve', '--no-color', '--app', 'node dist/main.js'];
    await expectMoved(async () => expect((await cdktf(lab, deploy)).all).toMatch(NOTHING_ELSE));
    await succeed(lab, 'plan --detailed-exitcode');
  });

  test("moves in a team's own stack", async () => {
    const module = moduleAt(lab, 'own/stacks/team');
    async function applyWith(release: string) {
      await lab.run`node ${join(PROJECT, 'test/e2e/first-release-stack.js')} ${release}`;
      await module.run('init');
      return module.apply();
    }
    await applyWith(firstRelease);

    const moving = async () =>
      expect((await applyWith(join(PROJECT, 'dist'))).stdout).toMatch(NOTHING_ELSE);
    expect(await writesDuring(lab, moving)).toEqual([]);
    await module.settle();
  });
});
