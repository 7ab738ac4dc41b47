import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { beforeAll, expect, test } from '@jest/globals';
import { buildFirstRelease, withFirstRelease } from './first-release.js';
import {
  attempt,
  CONTROL_PLANE,
  entryWith,
  expectExit,
  expectNoChangePlanned,
  githubByContent,
  GITOPS,
  headOf,
  INSTALL,
  namespaceUid,
  promotionOrder,
  settledWorld,
} from './ownership.js';
import { readWorkFile, revealPlan, samplesArrive, sharedLab, writesDuring } from './support.js';

withFirstRelease('an installation that the first release made', () => {
  const lab = sharedLab();
  const world = async () => ({ ...(await settledWorld(lab)), github: await githubByContent(lab) });
  let bareCluster: string[];
  let beforeFailure: Awaited<ReturnType<typeof world>>;
  let fileBeforeFailure: string;

  beforeAll(async () => {
    const cli = join(await buildFirstRelease(join(lab.dir, 'first-release')), 'lib/cli.js');
    const firstRelease = (args: string) => lab.run('node', [cli, ...args.split(' ')]);
    bareCluster = Object.keys((await lab.snapshot()).cluster);
    revealPlan(lab);
    await firstRelease(`${INSTALL} --environments dev,prod`);
    await firstRelease('env add pr5 --ephemeral');
    await samplesArrive(lab, 'dev', 'prod', 'pr5');
    beforeFailure = await world();
    fileBeforeFailure = await readWorkFile(lab, 'kalypso.yaml');

    lab.fault({ service: 'github', method: 'PUT', path: '/contents/.environments/', status: 403 });
    await expect(firstRelease('env add stage --after dev')).rejects.toMatchObject({ exitCode: 1 });
    lab.clearFaults();
    expect(await headOf(lab, CONTROL_PLANE, 'stage')).toBeDefined();
    const record = JSON.parse(await readWorkFile(lab, '.kalypso/kalypso/last-run.json'));
    expect(record.version).toBe(1);
  }, 600_000);

  test('has its failed env add rolled back', async () => {
    const outcome = await attempt(lab, 'rollback');
    // A rollback leaves the file as the failed run saved it.
    await writeFile(join(lab.dir, 'kalypso.yaml'), fileBeforeFailure);

    expect(await world()).toEqual(beforeFailure);
    expectExit(outcome, 0);
  });

  test('plans no change', () => expectNoChangePlanned(lab));

  test('is left as it is by up', async () => {
    const before = await settledWorld(lab);
    const running = attempt(lab, 'up');

    expect(await writesDuring(lab, () => running)).toEqual([]);
    expect(await lab.snapshot()).toEqual(before);
    expectExit(await running, 0);
  });

  test('has its ephemeral environment removed, but for the namespace, which has no mark', async () => {
    const outcome = await attempt(lab, 'env remove pr5 --ephemeral');

    for (const repository of [CONTROL_PLANE, GITOPS])
      expect(await headOf(lab, repository, 'pr5')).toBeUndefined();
    const main = await lab.files({ repository: CONTROL_PLANE, branch: 'main' });
    expect(main).not.toHaveProperty(['.environments/pr5.yaml']);
    expect(await promotionOrder(lab)).toEqual(['dev', 'prod']);
    expect(await namespaceUid(lab, 'pr5')).toBe(beforeFailure.cluster['Namespace/pr5']!.uid);
    expectExit(outcome, 0);
    expect(outcome.kept).toEqual(entryWith('namespace pr5'));
  });

  test("is destroyed, but for the CRDs and the environments' namespaces", async () => {
    const outcome = await attempt(lab, 'destroy --delete-repos --yes');

    const { github, cluster } = await settledWorld(lab);
    expect(github).toEqual({});
    const left = Object.keys(cluster).filter(
      (key) => !bareCluster.includes(key) && !key.startsWith('CustomResourceDefinition/'),
    );
    expect(left.sort()).toEqual(['Namespace/dev', 'Namespace/pr5', 'Namespace/prod']);
    expectExit(outcome, 0);
    for (const name of ['dev', 'prod'])
      expect(outcome.kept).toEqual(entryWith(`namespace ${name}`));
  });
});
