import { describe, expect, test } from '@jest/globals';
import {
  ADDRESS,
  environmentRecord,
  parseAddress,
  recordAddress,
} from '../../../constructs/terraform/state-addresses.js';
import { type Attributes, State } from '../../../lib/services/terraform/state.js';
import { recordOf, stateFile } from './state-file.js';

const BRANCH = 'module.environment_dev.module.gitops_branch.github_branch.this["dev"]';
const stateOf = (instances: Record<string, Attributes>): State =>
  new State(stateFile(Object.entries(instances)));

describe('parseAddress', () => {
  test.each([
    'helm_release.monitoring',
    'helm_release.scheduler_extra',
    'helm_release.scheduler[0]',
    'module.team.helm_release.scheduler',
    'data.github_repository.gitops',
    'github_branch.environment_dev_backup["dev"]',
    'terraform_data.gitops_claim',
    'module.environment_dev.github_branch.backup',
    `module.team.${BRANCH}`,
  ])("%s is someone else's", (address) => {
    expect(parseAddress(address)).toBeUndefined();
  });

  test("an environment's branch goes with the environment, and the seed only with its repository", () => {
    expect(parseAddress(BRANCH)).toMatchObject({
      environment: 'dev',
      role: 'gitops',
      removedBy: 'env remove --delete-branches',
    });
    expect(
      parseAddress('module.gitops_contents.module.seed_branch.github_branch.this["kalypso/seed"]'),
    ).toMatchObject({
      purpose: 'starter',
      removedBy: undefined,
    });
  });

  test.each([BRANCH, ADDRESS.secret, ADDRESS.flux])('the record of %s leads back', (address) => {
    expect(parseAddress(recordAddress(address))?.recordOf).toBe(address);
  });
});

describe('State', () => {
  const foreign = ['helm_release.monitoring', 'module.team.helm_release.scheduler'];
  const shared = stateOf({
    [ADDRESS.scheduler]: { name: 'ours', tainted: true },
    'helm_release.monitoring': { tainted: true },
    'module.team.helm_release.scheduler': {},
    'data.azurerm_kubernetes_cluster.cluster': {},
  });

  test("without keeps others' resources, drops data sources, and edits a copy", () => {
    const rest = shared.without([ADDRESS.scheduler]);
    expect([rest.isEmpty, rest.foreign]).toEqual([true, foreign]);
    expect(rest.has('data.azurerm_kubernetes_cluster.cluster')).toBe(false);
    expect(shared.has(ADDRESS.scheduler)).toBe(true);
  });

  test('untainted heals only our resources', () => {
    const statuses = shared.untainted().file.resources?.map((one) => one.instances[0]?.status);
    expect(statuses?.slice(0, 2)).toEqual([undefined, 'tainted']);
  });

  test('withFrom puts back only the named instances', () => {
    const later = stateOf({ [ADDRESS.scheduler]: { name: 'changed' } });
    const restored = later.withFrom(shared, [ADDRESS.scheduler]);
    expect(restored.attributes(ADDRESS.scheduler)).toEqual({ name: 'ours' });
    expect(restored.file.resources).toHaveLength(1);
  });

  test('a record that says "absent" is stale without its resource', () => {
    const record = { [recordAddress(BRANCH)]: recordOf({ ours: true }) };
    expect(stateOf(record).staleRecords).toEqual([recordAddress(BRANCH)]);
    expect(stateOf({ ...record, [BRANCH]: {} }).staleRecords).toEqual([]);
  });

  test('two states are the same only in both lineage and contents', () => {
    expect(shared.isSameAs(new State({ ...shared.file, serial: 9 }))).toBe(true);
    expect(shared.isSameAs(new State({ ...shared.file, lineage: 'second' }))).toBe(false);
    expect(shared.isSameAs(shared.without([ADDRESS.scheduler]))).toBe(false);
  });
});

describe('a state of the first layout', () => {
  const FILES = 'github_repository_file.control_plane_main';
  const MOVED_FILES = 'module.control_plane_contents.module.main.github_repository_file.this';
  const first = stateOf({
    'github_branch.environment_dev_gitops_branch["dev"]': { sha: 'abc' },
    'terraform_data.environment_dev_control_plane_new': recordOf({ ours: true }),
    [`${FILES}["a"]`]: {},
    [`${FILES}["b"]`]: {},
    'module.team.helm_release.scheduler': {},
  });

  test("is read by today's addresses", () => {
    expect(first.attributes(BRANCH)).toEqual({ sha: 'abc' });
    expect(first.ownsEnvironment('dev')).toBe(true);
    expect(first.foreign).toEqual(['module.team.helm_release.scheduler']);
  });

  test('leaves the move to Terraform, also when it is edited', () => {
    expect(first.without([BRANCH]).moves).toEqual([
      { from: 'terraform_data.environment_dev_control_plane_new', to: environmentRecord('dev') },
      { from: FILES, to: MOVED_FILES },
    ]);
  });

  test('gives its instances to a moved state at their new addresses', () => {
    const moved = stateOf({ [`${MOVED_FILES}["a"]`]: {} });
    const restored = moved.withFrom(first, [`${MOVED_FILES}["b"]`, environmentRecord('dev')]);
    expect(restored.moves).toEqual([]);
    expect(restored.file.resources?.map(({ instances }) => instances.length)).toEqual([2, 1]);
    expect(restored.ownsEnvironment('dev')).toBe(true);
  });
});
