/** Repositories that gain the team's work, are made again, or are lost. */
import { beforeEach, describe, expect, test } from '@jest/globals';
import './instant-sleep.js';
import { child } from './ledger.js';
import { CONTROL_PLANE, entryWith, expectExit, fingerprint, GITOPS, push } from './support.js';
import { githubByContent, refusing, succeed } from './support.js';
import { act } from './teammate.js';
import { found } from './wire.js';
import type { World } from './world.js';

const { installed, newWorld } = await import('./worlds.js');

const OPTIONS = { bringsCluster: true, settings: { environments: ['dev'] } };
let world: World;
const repository = (name: string) => child(world.ledger.root, 'repository', name);

test("a rollback keeps new repositories while they hold a teammate's branch and tag", async () => {
  world = newWorld(OPTIONS);
  world.github.createRepository(`${GITOPS}-old`);
  const before = fingerprint(world.ledger.root);
  expectExit(await world.cli('up', refusing(/github_actions_secret/)), 1, 'GITHUB_DENIED');
  // It is named like the scheduler's branches.
  push(world, CONTROL_PLANE, 'deployment/eu-rollout', { 'ROLLOUT.md': 'The plan\n' });
  const theirs = [
    found(child(repository(CONTROL_PLANE), 'branch', 'deployment/eu-rollout')),
    world.ledger.add(found(repository(GITOPS)), 'tag', 'v1'),
  ];

  const { kept } = expectExit(await world.cli('rollback'), 1, 'REMOVAL_INCOMPLETE');
  for (const one of theirs) {
    const name = found(one.parent).name;
    expect(child(repository(name), one.kind, one.name)).toBe(one);
    expect(kept).toEqual(entryWith(`repository acme/${name}`));
    world.ledger.remove(one);
  }

  const { shown } = await succeed(world, 'rollback');
  expect(fingerprint(world.ledger.root)).toEqual(before);
  expect(shown).toContain(`repository acme/${CONTROL_PLANE}`);
  expect(shown).toContain(`repository acme/${GITOPS}`);
});

describe('an installation that was destroyed with a live ephemeral environment, and made again', () => {
  beforeEach(async () => {
    world = await installed(OPTIONS);
    for (const line of ['env add demo --ephemeral', 'destroy --delete-repos --yes', 'up'])
      await succeed(world, line);
  });

  test("env remove keeps a teammate's branch of that name in the new repositories", async () => {
    for (const name of [CONTROL_PLANE, GITOPS]) push(world, name, 'demo', { 'NOTES.md': 'Mine\n' });
    const before = githubByContent(world);
    const { removed, writes } = await succeed(world, 'env remove demo --ephemeral');

    expect(githubByContent(world)).toEqual(before);
    expect(writes.filter(({ item }) => item.kind === 'file')).toEqual([]);
    expect(removed).not.toEqual(entryWith('branch demo'));
  });

  test('up and destroy leave a repository that has taken the name of a renamed one', async () => {
    act(world, 'reuse a repository name', { repository: GITOPS });
    for (const action of ['push a new branch', 'make the label', 'set the secret'] as const)
      act(world, action, { repository: GITOPS });
    const theirs = fingerprint(repository(GITOPS));
    expectExit(await world.cli('up --yes'), 3, 'REPOSITORY_CHANGED');
    const { kept } = await world.cli('destroy --delete-repos --yes');

    expect(fingerprint(repository(GITOPS))).toEqual(theirs);
    expect(repository(CONTROL_PLANE)).toBeUndefined();
    expect(kept).toEqual(entryWith(`repository acme/${GITOPS}`));
  });
});

test('without its state, a renamed installation does not lose its old name', async () => {
  world = await installed(OPTIONS);
  act(world, 'rename a repository');
  world.write('teammate/kalypso.yaml', found(world.read('kalypso.yaml')));
  expectExit(await world.cli('up', { folder: 'teammate' }), 3, 'REPOSITORY_CHANGED');
});

test('destroy goes on without a repository that is gone only with --allow-destroy', async () => {
  world = await installed(OPTIONS);
  world.ledger.remove(repository(GITOPS));
  // An owner's token sees every repository. To this one, a 404 may also mean no access.
  const env = {
    GITHUB_TOKEN: world.github.addToken({ permissions: { contents: 'read', actions: 'write' } }),
  };
  const line = 'destroy --delete-repos --yes';
  expect(expectExit(await world.cli(line, { env }), 3).said).toContain(GITOPS);

  const { shown } = await succeed(world, `${line} --allow-destroy`, { env });
  expect(githubByContent(world)).toEqual({});
  expect(shown).toContain(CONTROL_PLANE);
});
