/** A chain of lasting environments. */
import { beforeEach, expect, test } from '@jest/globals';
import './instant-sleep.js';
import { child } from './ledger.js';
import { addObject, CONTROL_PLANE, expectExit, filesOn, GITOPS, headOf, push } from './support.js';
import { githubByContent, githubEnvironment, plansChanges, promotionOrder } from './support.js';
import { refusing, succeed, withEdit } from './support.js';
import { found } from './wire.js';
import type { World } from './world.js';

const { installed } = await import('./worlds.js');

const CHAIN = ['dev', 'stage', 'prod'];
let world: World;
const namespace = (name: string) => world.cluster()?.find('Namespace', name);

beforeEach(async () => {
  world = await installed({ bringsCluster: true, settings: { environments: CHAIN } });
});

test("status exits 4 when an environment points at another's GitOps branch", async () => {
  const own = filesOn(world, CONTROL_PLANE, 'stage')['gitops-repo.yaml']!;
  const wrong = own.replace('branch: "stage"', 'branch: "dev"');
  push(world, CONTROL_PLANE, 'stage', { 'gitops-repo.yaml': wrong });
  expect(await world.cli('status')).toMatchObject({ exitCode: 4, healthy: false });

  push(world, CONTROL_PLANE, 'stage', { 'gitops-repo.yaml': own });
  await succeed(world, 'status');
});

test('status exits 4 when a link of the chain is deleted', async () => {
  world.ledger.remove(child(githubEnvironment(world, 'dev'), 'variable', 'NEXT_ENVIRONMENT'));
  expect(await world.cli('status')).toMatchObject({ exitCode: 4, healthy: false });
});

test('env remove with a file that lacks another environment changes nothing', async () => {
  const run = await withEdit(world, (file) => file.environments.pop(), 'env remove stage');
  expect(expectExit(run, 3).said).toContain('prod');
});

test('rollback undoes an env remove that failed halfway', async () => {
  const [before, file] = [githubByContent(world), found(world.read('kalypso.yaml'))];
  // The link has been repointed by the time that the declaration is refused.
  const removal = await world.cli('env remove stage', refusing(/^DELETE .*\.environments/));
  expectExit(removal, 1, 'REMOVAL_INCOMPLETE');
  expect(githubByContent(world)).not.toEqual(before);
  await succeed(world, 'rollback');
  world.write('kalypso.yaml', file);

  expect(githubByContent(world)).toEqual(before);
  expect(world.cluster()?.find('GitOpsRepo', 'stage', 'stage')).toBeDefined();
  expect(await plansChanges(world)).toBe(false);
});

test('the same command finishes an env remove that failed while relinking', async () => {
  const first = await world.cli('env remove stage', refusing(/^PATCH .*NEXT_ENVIRONMENT/));
  expectExit(first, 1, 'GITHUB_DENIED');
  await succeed(world, 'env remove stage');

  expect(promotionOrder(world)).toEqual(['dev', 'prod']);
  expect(filesOn(world, CONTROL_PLANE, 'main')).not.toHaveProperty(['.environments/stage.yaml']);
  expect(namespace('stage')).toBeUndefined();
  expect(world.read('kalypso.yaml')).not.toContain('stage');
});

test('up --allow-destroy removes a dropped environment whole, and lists it first', async () => {
  const results = addObject(world.cluster(), 'Namespace', 'stage-results');
  push(world, CONTROL_PLANE, 'stage-notes', { 'NOTES.md': 'Measurements\n' });
  const notes = headOf(world, CONTROL_PLANE, 'stage-notes');
  const drop = 'up --environments dev,prod --yes';
  expectExit(await world.cli(drop), 3);
  const { shown } = await succeed(world, `${drop} --allow-destroy`);

  expect(namespace('stage')).toBeUndefined();
  expect(filesOn(world, CONTROL_PLANE, 'main')).not.toHaveProperty(['.environments/stage.yaml']);
  expect(promotionOrder(world)).toEqual(['dev', 'prod']);
  expect(namespace('stage-results')).toBe(results);
  expect(headOf(world, CONTROL_PLANE, 'stage-notes')).toBe(notes);
  expect(shown).toContain('namespace stage');
  for (const name of [CONTROL_PLANE, GITOPS]) {
    expect(headOf(world, name, 'stage')).toBeUndefined();
    expect(shown).toContain(`branch stage in acme/${name}`);
  }
});

test('an edit of kalypso.yaml during a run survives its save', async () => {
  const [file, edit] = [world.read('kalypso.yaml'), '# Edited during the run.\n'];
  let unsaved: string | undefined;
  await succeed(world, `up --environments ${CHAIN},edge`, {
    answer: 'yes',
    atPrompt() {
      unsaved = world.read('kalypso.yaml');
      world.write('kalypso.yaml', edit + unsaved);
    },
  });

  expect(unsaved).toBe(file);
  expect(world.read('kalypso.yaml')).toContain(edit);
  expect(world.settings.environments).toEqual([...CHAIN, 'edge']);
});

test("env add refuses a branch that was cut by hand and names dev's GitOps branch", async () => {
  push(world, CONTROL_PLANE, 'qa', {}, 'dev');
  expectExit(await world.cli('env add qa'), 3, 'GITOPS_MISMATCH');
});

test('env add refuses a branch that someone has copied with a pin that failed', async () => {
  const repository = found(world.github.repository(CONTROL_PLANE));
  const promoted = (state: string, login = 'github-actions[bot]'): string => {
    const { sha } = world.github.push(repository, 'main', 'notes.md', state + login);
    const text = filesOn(world, CONTROL_PLANE, 'dev')['base-repo.yaml']!;
    push(world, CONTROL_PLANE, 'dev', { 'base-repo.yaml': text.replace(/[0-9a-f]{40}/, sha) });
    world.github.setStatus(repository, sha, { context: 'kalypso/dev', state, creator: { login } });
    return sha;
  };
  const [passed] = [promoted('success'), promoted('success', 'lead'), promoted('failure')];
  const target = filesOn(world, CONTROL_PLANE, 'dev')['gitops-repo.yaml']!;
  const copy = { 'gitops-repo.yaml': target.replaceAll('"dev"', '"uat"') };
  push(world, CONTROL_PLANE, 'uat', copy, 'dev');

  const { said } = expectExit(await world.cli('env add uat --after dev'), 3);
  expect(said).toContain(`write "commit: ${passed}"`);
});

test('env add refuses a name that a branch or a namespace cannot have', async () => {
  for (const name of ['main', 'Dev', 'default']) expectExit(await world.cli(`env add ${name}`), 2);
});

test("a rollback keeps a new branch that has gained the team's commit", async () => {
  const added = await world.cli('env add qa --after dev', refusing(/environments\/qa\.yaml/));
  expect(added).toMatchObject({ exitCode: 1, codes: ['GITHUB_DENIED'] });
  push(world, CONTROL_PLANE, 'qa', { 'NOTES.md': 'Ours\n' });

  expect(await world.cli('rollback')).toMatchObject({
    exitCode: 1,
    codes: ['REMOVAL_INCOMPLETE'],
    kept: [`branch qa in acme/${CONTROL_PLANE}: it has someone else's commits`],
  });
  expect(filesOn(world, CONTROL_PLANE, 'qa')).toHaveProperty(['NOTES.md']);
  expect(promotionOrder(world)).toEqual(CHAIN);
  expect(await world.cli('rollback')).toMatchObject({ exitCode: 1, removed: [] });
});
