/** What users keep between runs: where their state is, which file is theirs, and run records. */
import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, describe, expect, test } from '@jest/globals';
import { loadConfig } from '../../lib/config/load.js';
import { ephemeralStateOf, stateOf, withAccess } from '../../lib/config/state-location.js';
import { readRunRecord } from '../../lib/bootstrap/journal/run-record.js';
import { ownPrefix, prepareWorkingFiles, workingFiles } from '../../lib/config/working-files.js';

let cwd: string;
beforeEach(() => void (cwd = mkdtempSync(join(tmpdir(), 'kalypso-stored-'))));
afterEach(() => rmSync(cwd, { recursive: true }));

function load(files: Record<string, object>, flags = {}) {
  for (const [name, content] of Object.entries(files))
    writeFileSync(join(cwd, name), JSON.stringify(content));
  return loadConfig({ env: {}, cwd, flags });
}

describe('where state is', () => {
  test.each([
    ['azurerm', { key: 'qa.tfstate' }, { key: 'qa-ephemeralpr1.tfstate' }],
    ['s3', { key: 'qa.tfstate' }, { key: 'qa-ephemeralpr1.tfstate' }],
    ['gcs', { prefix: 'qa' }, { prefix: 'qa-ephemeralpr1' }],
    ['kubernetes', { secret_suffix: 'qa' }, { secret_suffix: 'qa-ephemeralpr1' }],
    ['pg', { schema_name: 'qa' }, { schema_name: 'qa-ephemeralpr1' }],
  ])('on %s', (backend, own, ephemeral) => {
    const loaded = load({ 'kalypso.yaml': { name: 'qa', state: { backend } } });
    expect([stateOf(loaded).config, ephemeralStateOf(loaded, 'pr1').config]).toEqual([
      own,
      ephemeral,
    ]);
  });

  test('an ephemeral environment never shares an address that it cannot vary', () => {
    const loaded = load({
      'kalypso.yaml': {
        state: { backend: 'http', config: { address: 'https://example.com/state' } },
      },
    });
    expect(ephemeralStateOf(loaded, 'pr1')).toEqual({
      backend: 'local',
      config: { path: join(cwd, '.kalypso/kalypso/ephemeral/pr1/terraform.tfstate') },
    });
  });

  test("the kubernetes backend takes the installation's context, not the current one", () => {
    const loaded = load({
      'kalypso.yaml': { cluster: { kubeContext: 'ours' }, state: { backend: 'kubernetes' } },
    });
    expect(
      withAccess(stateOf(loaded), loaded.config.cluster, { KUBECONFIG: '/a:/b' }).config,
    ).toMatchObject({
      config_paths: ['/a', '/b'],
      config_context: 'ours',
    });
  });
});

describe('--name', () => {
  const production = {
    'kalypso.yaml': { name: 'production', cluster: { kubeContext: 'production' } },
  };

  test("neither reads nor saves to another installation's file", () => {
    const { config, saveTo } = load(production, { name: 'qa' });
    expect([config.cluster.kubeContext, saveTo]).toEqual([undefined, join(cwd, 'kalypso-qa.yaml')]);
  });

  test('finds its own', () => {
    const files = { ...production, 'kalypso-qa.yaml': { cluster: { kubeContext: 'qa' } } };
    for (const name of ['qa', 'production'])
      expect(load(files, { name }).config.cluster.kubeContext).toBe(name);
  });
});

describe('a run record', () => {
  const link = {
    address: '',
    type: 'github_actions_variable',
    name: 'FIRST_ENVIRONMENT',
    role: 'controlPlane',
  };
  const FORMAT_1 = {
    version: 1,
    startedAt: '2026-12-01T10:00:00.000Z',
    repositories: {
      controlPlane: { owner: 'acme', name: 'platform' },
      gitops: { owner: 'acme', name: 'gitops' },
    },
    cluster: { name: 'aks', resourceGroup: 'platform', subscriptionId: '1', kubeContext: 'kind' },
    before: ['github_repository.gitops'],
    clusterBefore: ['default'],
    links: [{ variable: link, to: 'dev' }],
    planned: ['helm_release.scheduler'],
    begun: [
      {
        address: 'helm_release.scheduler',
        type: 'helm_release',
        name: 'kalypso-scheduler',
        namespace: 'kalypso-system',
        begunAt: '2026-12-01T10:01:00.000Z',
        failed: true,
      },
    ],
    earlier: [],
    endedAt: 'lineage:7',
  };

  const cluster = FORMAT_1.cluster;
  const release = {
    kind: 'helm_release',
    name: 'kalypso-scheduler',
    address: 'helm_release.scheduler',
    location: { cluster, namespace: 'kalypso-system' },
    identity: {},
  };
  const variable = {
    kind: 'github_actions_variable',
    name: 'FIRST_ENVIRONMENT',
    location: { repository: { owner: 'acme', name: 'platform' } },
    identity: {},
  };
  const FORMAT_2 = {
    version: 2,
    startedAt: '2026-12-01T10:00:00.000Z',
    before: ['github_repository.gitops'],
    crdsBefore: ['default'],
    changes: [
      {
        action: 'create',
        status: 'begun',
        resource: release,
        description: 'Helm release kalypso-scheduler',
      },
      {
        action: 'update',
        status: 'begun',
        resource: variable,
        description: 'variable FIRST_ENVIRONMENT in acme/platform',
        before: 'dev',
      },
    ],
    earlier: [],
    stateRevision: 'lineage:7',
  };

  function read(record: object) {
    const files = workingFiles(cwd, 'kalypso');
    prepareWorkingFiles(files);
    writeFileSync(join(cwd, '.kalypso/kalypso/last-run.json'), JSON.stringify(record));
    return readRunRecord(files);
  }

  test('of format 1 opens as format 2, with no identity that it never had', () =>
    expect(read(FORMAT_1)).toEqual(FORMAT_2));

  test('of format 2 opens whole', () => {
    const repository = { owner: 'acme', name: 'gitops', id: 7, mark: 'm' };
    const identity = { id: 'commit', mark: 'm', value: 'text' };
    const location = { repository, branch: 'dev', githubEnvironment: 'dev' };
    const group = { kind: 'azurerm_resource_group', name: 'a', location: { azureId: '/a' } };
    const full = {
      ...FORMAT_2,
      mark: 'm',
      crdsAdded: [{ ...release, kind: 'crd', location: { cluster: { ...cluster, uid: 'u' } } }],
      changes: [{ action: 'delete', status: 'done', description: 'a', irreversible: true }],
      earlier: [
        { ...variable, environment: 'dev', identity, location },
        { ...group, identity },
      ],
    };
    expect(read(full)).toEqual(full);
  });

  test('of a later format is refused', () =>
    expect(() => read({ ...FORMAT_2, version: 3 })).toThrow('cannot be read'));
});

test("a killed run's saved plan is swept away, and a live one's is not", () => {
  const files = workingFiles(cwd, 'kalypso');
  mkdirSync(files.stack, { recursive: true });
  const plans = ['run-99999999-saved.tfplan', `${ownPrefix()}saved.tfplan`].map((name) =>
    join(files.stack, name),
  );
  for (const plan of plans) writeFileSync(plan, 'secret');
  prepareWorkingFiles(files);
  expect(plans.map(existsSync)).toEqual([false, true]);
});
