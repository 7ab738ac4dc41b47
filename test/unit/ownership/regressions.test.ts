/** Histories that the property test does not reach on every seed. */
import { describe, expect, jest, test } from '@jest/globals';
import './instant-sleep.js';
import { reconcile } from './controllers.js';
import { KubernetesApi } from './kubernetes.js';
import { child, childrenOf } from './ledger.js';
import { act } from './teammate.js';
import { found } from './wire.js';

const { installed, newWorld } = await import('./worlds.js');

test('when Flux comes to be kept at the prompt, its namespace is kept too', async () => {
  const world = await installed({ bringsCluster: true });
  const atPrompt = (): void => act(world, 'add a sync');
  const { kept } = await world.run({ name: 'destroy', answer: 'yes', atPrompt });
  expect(kept).toContainEqual(expect.stringMatching(/^Helm release flux: Flux also syncs/));
  expect(world.cluster()?.find('Deployment', 'source-controller', 'flux-system')).toBeDefined();
});

test('rollback restores nothing into a repository that took the name at the prompt', async () => {
  const world = await installed();
  const fault = { how: 'kill after', at: /^DELETE .*dev\.yaml$/ } as const;
  await world.run({ name: 'env remove', environment: 'dev', fault });
  const atPrompt = (): void => act(world, 'reuse a repository name');
  await world.run({ name: 'rollback', answer: 'yes', atPrompt });
  const main = world.github.resolve(world.github.repository('fleet-control-plane'), 'main');
  expect(Object.keys(main?.tree ?? {})).toEqual(['README.md']);
});

test('env remove repoints no link in a repository that was renamed at the prompt', async () => {
  const world = await installed();
  const atPrompt = (): void => act(world, 'rename a repository');
  await world.run({ name: 'env remove', environment: 'dev', answer: 'yes', atPrompt });
  const renamed = world.github.repository('fleet-control-plane');
  expect(child(renamed, 'variable', 'FIRST_ENVIRONMENT')?.data.value).toBe('dev');
});

test("rollback keeps a repository that has a label of the team's", async () => {
  const world = newWorld({ bringsCluster: true });
  await world.run({ name: 'up', fault: { how: 'refusal', at: /^begin helm_release/ } });
  act(world, 'make the label', { repository: 'fleet-gitops' });
  await world.run({ name: 'rollback' });
  expect(world.github.repository('fleet-gitops')).toBeDefined();
});

test('rollback keeps a repository in which the team has cut a branch', async () => {
  const world = newWorld({ bringsCluster: true });
  await world.run({ name: 'up', fault: { how: 'refusal', at: /^begin helm_release/ } });
  world.github.createBranch(found(world.github.repository('fleet-gitops')), 'release', 'main');
  await world.run({ name: 'rollback' });
  const branches = childrenOf(world.github.repository('fleet-gitops'), 'branch');
  expect(branches.map(({ name }) => name)).toContain('release');
});

test('an environment that up brings back after a failed removal has a namespace of ours', async () => {
  const world = await installed();
  const removal = { name: 'env remove', environment: 'prod', deletesMore: true } as const;
  const fault = { how: 'refusal', at: /^DELETE .*gitops\/git\/refs\/heads\/prod$/ } as const;
  expect((await world.run({ ...removal, fault })).exitCode).toBe(1);
  expect(world.cluster()?.find('Namespace', 'prod')).toBeUndefined();
  expect((await world.run({ name: 'up' })).exitCode).toBe(0);
  const { removed } = await world.run(removal);
  expect(removed).toContain('namespace prod');
});

describe('a rollback of the second of two failed runs', () => {
  const add = { name: 'env add', environment: 'qa' } as const;
  const filesOfQa = (world: Awaited<ReturnType<typeof installed>>) =>
    ['fleet-control-plane', 'fleet-gitops'].map(
      (name) => world.github.resolve(world.github.repository(name), 'qa')?.tree,
    );

  // The first run fails at each write in turn, and the second at the declaration.
  test.each([1, 2, 3, 4, 5, 6, 7])('lets env add finish after %i writes', async (at) => {
    const [world, undisturbed] = [await installed(), await installed()];
    await undisturbed.run(add);
    const first = await world.run({ ...add, fault: { how: 'refusal', at } });
    const second = await world.run({ ...add, fault: { how: 'refusal', at: /qa\.yaml/ } });
    await world.run({ name: 'rollback' });
    const third = await world.run(add);

    expect([first, second, third].map(({ exitCode }) => exitCode)).toEqual([1, 1, 0]);
    expect(filesOfQa(world)).toEqual(filesOfQa(undisturbed));
  });

  test('names the files that it keeps, and a removal that takes them', async () => {
    const world = await installed();
    await world.run({ ...add, fault: { how: 'refusal', at: 2 } });
    await world.run({ ...add, fault: { how: 'refusal', at: /qa\.yaml/ } });
    const { exitCode, kept, errors } = await world.run({ name: 'rollback' });
    expect(exitCode).toBe(1);
    expect(kept).toContainEqual(
      expect.stringMatching(/on qa in .*an earlier run made that branch/),
    );
    expect(errors[0]?.remedy).toContain('env remove qa --delete-branches');

    const removal = await world.run({ name: 'env remove', environment: 'qa', deletesMore: true });
    expect(removal.exitCode).toBe(0);
    expect(filesOfQa(world)).toEqual([undefined, undefined]);
  });

  test('keeps the environment, and offers no deletion, if a teammate has edited such a file', async () => {
    const world = await installed();
    await world.run({ ...add, fault: { how: 'refusal', at: 2 } });
    await world.run({ ...add, fault: { how: 'refusal', at: /qa\.yaml/ } });
    const gitops = found(world.github.repository('fleet-gitops'));
    world.github.push(gitops, 'qa', '.github/workflows/check-promote.yaml', 'Ours');
    const before = filesOfQa(world);
    const { errors } = await world.run({ name: 'rollback' });

    expect(filesOfQa(world)).toEqual(before);
    expect(errors[0]?.remedy).not.toContain('--delete-branches');
  });

  test.each([4, 8, 12, 16, 20])('lets up finish after %i writes', async (at) => {
    const [world, undisturbed] = [newWorld({ bringsCluster: true }), await installed()];
    const first = await world.run({ name: 'up', fault: { how: 'refusal', at } });
    await world.run({ name: 'up', fault: { how: 'refusal', at: /^begin helm_release/ } });
    await world.run({ name: 'rollback' });
    const third = await world.run({ name: 'up' });

    const paths = ({ github }: typeof world) =>
      ['fleet-control-plane', 'fleet-gitops'].flatMap((name) =>
        ['main', 'dev', 'prod'].map((branch) =>
          Object.keys(github.resolve(github.repository(name), branch)?.tree ?? {}).sort(),
        ),
      );
    expect([first.exitCode, third.exitCode]).toEqual([1, 0]);
    expect(paths(world)).toEqual(paths(undisturbed));
  });
});

describe('env remove links to no environment that is only in the file', () => {
  const removeProd = { name: 'env remove', environment: 'prod' } as const;
  test.each([
    [{ name: 'up' }, 'uat'],
    [{ name: 'env remove', environment: 'uat' }, undefined],
  ] as const)('and goes on after %j', async (remedy, next) => {
    const world = await installed();
    world.listEnvironments(['dev', 'prod', 'uat']);
    expect(await world.run(removeProd)).toMatchObject({
      exitCode: 3,
      hasChanged: false,
      errors: [{ message: expect.stringMatching(/^uat would take the place of prod/) }],
    });
    expect((await world.run(remedy)).exitCode).toBe(0);
    expect((await world.run(removeProd)).exitCode).toBe(0);
    const dev = child(world.github.repository('fleet-control-plane'), 'environment', 'dev');
    expect(child(found(dev), 'variable', 'NEXT_ENVIRONMENT')?.data.value).toBe(next);
  });
});

test('env remove says so when it cannot find the GitOps repository', async () => {
  const world = await installed();
  world.ledger.remove(world.github.repository('fleet-gitops'));
  const { kept } = await world.run({ name: 'env remove', environment: 'prod', deletesMore: true });
  expect(kept).toEqual(['whatever prod had in acme/fleet-gitops: it is not found']);
});

describe('env remove, while a sync into the namespace has no object that names it', () => {
  async function removeProd(name: string, goesAfterMs: number) {
    const world = await installed({ bringsCluster: true });
    const cluster = found(world.cluster());
    const metadata = { name, namespace: 'flux-system' };
    const spec = { sourceRef: { name }, targetNamespace: 'prod' };
    const sync = cluster.create({ kind: 'Kustomization', metadata, spec }, 'manager');
    const isThere = () => cluster.all('Kustomization').includes(sync);
    // The model's Flux acts at once, unless it cannot read its source. A real one takes a while.
    const { spec: source } = found(
      cluster.find('GitRepository', 'control-plane', 'flux-system'),
    ).data;
    const { url } = source;
    source.url = '';
    const start = Date.now();
    const { send } = KubernetesApi.prototype;
    const spy = jest.spyOn(KubernetesApi.prototype, 'send');
    spy.mockImplementation(function (this: KubernetesApi, ...request) {
      const elapsed = Date.now() - start;
      world.ledger.as('controller', () => {
        if (elapsed > 10_000) source.url = url;
        if (elapsed > goesAfterMs && isThere()) cluster.remove(sync);
        reconcile(cluster, world.github);
      });
      return send.apply(this, request);
    });
    const { exitCode } = await world
      .run({ name: 'env remove', environment: 'prod' })
      .finally(() => spy.mockRestore());
    return { exitCode, isThere: isThere(), hasWaited: Date.now() - start > 30_000 };
  }

  test('waits for the scheduler to take it away, since it can still bring another', async () => {
    const outcome = await removeProd('prod-shop', 30_000);
    expect(outcome).toEqual({ exitCode: 0, isThere: false, hasWaited: true });
  });

  test("leaves one that stays, which may be the team's", async () => {
    expect(await removeProd('prod-apps', Infinity)).toMatchObject({ exitCode: 0, isThere: true });
  });

  test('does not wait for one that the scheduler would not have named so', async () => {
    const outcome = await removeProd('production', Infinity);
    expect(outcome).toEqual({ exitCode: 0, isThere: true, hasWaited: false });
  });
});

test("a rerun repoints a GitHub environment's link that hides the repository's", async () => {
  const settings = { environments: ['dev'], github: { environments: false } };
  const world = await installed({ bringsCluster: true, settings });
  const { ledger } = world;
  const dev = ledger.add(
    found(world.github.repository('fleet-control-plane')),
    'environment',
    'dev',
  );
  const link = ledger.add(dev, 'variable', 'NEXT_ENVIRONMENT', { value: 'old' });
  const line = 'env add stage --allow-destroy --yes';

  const fault = { how: 'refusal', at: /^PATCH .*NEXT_ENVIRONMENT$/ } as const;
  expect([(await world.cli(line, { fault })).exitCode, link.data.value]).toEqual([1, 'old']);

  expect([(await world.cli(line)).exitCode, link.data.value]).toEqual([0, 'stage']);
});
