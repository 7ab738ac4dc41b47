import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { stringify } from 'yaml';
import { amend, loadConfig, type LoadOptions, type Settings } from '../../lib/config/load.js';
import { missingSettings } from '../../lib/config/missing.js';
import { saveConfig } from '../../lib/config/save.js';

const TOKEN = `ghp_${'Planted0'.repeat(4)}`;
const PINNED = `version: 1
name: kalypso
scheduler: { chartVersion: 1.0.0 }
flux: { chartVersion: 2.0.0 }
`;
const root = fs.mkdtempSync(join(tmpdir(), 'kalypso-save-'));
afterAll(() => fs.rmSync(root, { recursive: true }));

function folderWith(files: Record<string, string>): string {
  const folder = fs.mkdtempSync(join(root, 'case-'));
  for (const [name, text] of Object.entries(files)) fs.writeFileSync(join(folder, name), text);
  return folder;
}

/** Saves, and checks that the saved file alone gives the same configuration and is settled. */
function save(cwd: string, options: Partial<LoadOptions> = {}, settings: Settings = {}) {
  const loaded = amend(loadConfig({ env: {}, cwd, ...options }), settings);
  const { file, changed } = saveConfig(loaded);
  const reloaded = loadConfig({ env: {}, cwd, file });
  expect(reloaded.config).toEqual(loaded.config);
  expect(missingSettings(reloaded)).toEqual(missingSettings(loaded));
  expect(saveConfig(reloaded).changed).toEqual([]);
  return { file, changed, text: fs.readFileSync(file, 'utf8') };
}

const edited = (yaml: string, settings: Settings) =>
  save(folderWith({ 'kalypso.yaml': PINNED + yaml }), {}, settings).text.replace(PINNED, '');

test('a new file has a header and pins what identifies the installation', () => {
  const { text } = save(folderWith({}), { flags: { createCluster: true, createRepos: true } });
  expect(text).toMatch(/^# One Kalypso installation/);
  for (const line of ['location: westus2', 'gitops: kalypso-gitops', 'environments: [dev]']) {
    expect(text).toContain(line);
  }
  expect(text).not.toMatch(/chartRepository|writeDelayMs/);
});

test('a brought control plane keeps its own environments', () => {
  const flags = { createRepos: true, controlPlaneRepo: 'acme/plane' };
  expect(save(folderWith({}), { flags }).text).not.toContain('environments');
});

test("a change to one member keeps the others' comments", () => {
  const east = { name: 'east', environments: ['dev'], kubeContext: 'east' };
  const west = { name: 'west', environments: ['dev'], kubeContext: '007' };
  const listed = `members:
  # Ours since May.
  - name: east
    environments: [dev] # for now
    kubeContext: east
`;
  const added = edited(listed, { members: [east, west] });
  const changed = edited(added, { members: [east, { ...west, createSecret: false }] });

  for (const text of [added, changed, edited(changed, { members: [east] })])
    expect(text).toMatch(/# Ours since May\.\n.*name: east\n.*# for now/s);
  expect(changed).toContain('createSecret: false');
});

test('only the changed line differs', () => {
  const original = `\uFEFF# Ours
${PINNED}
cluster:
  # Close to the users.
  location: "West US 2"     # not east
  nodeCount: 3 # for now
  kubernetesVersion: 1.30
  tags: { cost: 010 }

repositories:
  gitops: https://github.com/acme/ops.git
  gitopsBaseCommit: 1e5${'0'.repeat(37)}
environments: [ dev, 007 ]
`.replaceAll('\n', '\r\n');
  const flags = { nodeCount: '5', location: 'westus2', gitopsRepo: 'acme/ops' };
  const { text, changed } = save(folderWith({ 'kalypso.yaml': original }), { flags });
  expect(changed).toEqual(['cluster.nodeCount']);
  expect(text).toBe(original.replace('nodeCount: 3', 'nodeCount: 5'));
});

test.each<[string, string, Settings, string]>([
  [
    'an overruled key goes',
    'cluster:\n  name: a\n  # why\n  create: true\n  nodeCount: 2\n',
    { 'cluster.kubeContext': 'kind' },
    'cluster:\n  name: a\n  # why\n  nodeCount: 2\n  kubeContext: kind\n',
  ],
  [
    'an empty section keeps its comment',
    'github: # later\n',
    { 'github.org': '123' },
    'github:\n  # later\n  org: "123"\n',
  ],
  [
    'environments keep their comments',
    'environments:\n- dev # first\n# gated\n- { name: prod, reviewers: mona }\n',
    { environments: ['dev', 'stage', { name: 'prod', reviewers: ['mona'] }] },
    'environments:\n- dev # first\n- stage\n# gated\n- { name: prod, reviewers: mona }\n',
  ],
  [
    'an alias keeps its value',
    'cluster:\n    name: &n a\n    resourceGroup: *n\n',
    { 'cluster.name': 'b' },
    'cluster:\n    name: b\n    resourceGroup: a\n',
  ],
])('%s', (_, before, settings, after) => {
  expect(edited(before, settings)).toBe(after);
});

test('nothing is written when nothing changed', () => {
  const cwd = folderWith({ 'kalypso.yaml': PINNED });
  const { ino } = fs.statSync(join(cwd, 'kalypso.yaml'));
  const loaded = loadConfig({ cwd, env: { KALYPSO_GITHUB_WRITE_DELAY_MS: '0' } });
  expect(saveConfig(loaded).changed).toEqual([]);
  expect(fs.statSync(loaded.saveTo).ino).toBe(ino);
});

test('a link and the mode of its target survive', () => {
  const cwd = folderWith({ 'real.yaml': '' });
  fs.chmodSync(join(cwd, 'real.yaml'), 0o600);
  fs.symlinkSync('real.yaml', join(cwd, 'kalypso.yaml'));
  const { file } = save(cwd);
  expect(fs.lstatSync(file).isSymbolicLink()).toBe(true);
  expect(fs.statSync(file).mode & 0o777).toBe(0o600);
  expect(fs.readdirSync(cwd)).toHaveLength(2);
});

test('other formats, and other installations, are left alone', () => {
  const files = { 'a.json': '{"name": "shop"}', 'kalypso.yaml': 'name: other\n' };
  const cwd = folderWith(files);
  expect(save(cwd, { file: 'a.json' }).file).toBe(join(cwd, 'kalypso-shop.yaml'));
  for (const [name, text] of Object.entries(files)) {
    expect(fs.readFileSync(join(cwd, name), 'utf8')).toBe(text);
  }
});

test.each([
  ['a.env', `GITHUB_TOKEN=${TOKEN}\nGITOPS_REPO=https://${TOKEN}@github.com/acme/ops`],
  ['a.yaml', `repositories: { gitops: "https://${TOKEN}@github.com/acme/ops" }`],
])('a token in %s is not saved', (file, content) => {
  const { text } = save(folderWith({ [file]: content }), { file });
  expect(text).toContain('acme/ops');
  expect(text).not.toContain(TOKEN);
});

test('any saved file alone gives the same configuration', () => {
  const some = <T>(model: { [K in keyof T]: fc.Arbitrary<T[K]> }) =>
    fc.record(model, { requiredKeys: [], noNullPrototype: true });
  const word = fc.constantFrom('a', 'no', 'true', 'null', '007', '1e5', '2024');
  const names = fc.uniqueArray(word, { minLength: 1, maxLength: 3 });
  const freeText = fc.oneof(word, fc.string(), fc.constant('a\n\n  b # c\n'));
  const values = fc.dictionary(word, fc.oneof(freeText, fc.integer(), fc.array(freeText)), {
    noNullPrototype: true,
  });
  const content = some({
    name: fc.constantFrom('shop', 'null', ''),
    cluster: fc.oneof(
      some({ create: fc.boolean(), name: word, nodeCount: fc.constantFrom(1, '2', null) }),
      some({ kubeContext: word, autoscale: fc.constant({ min: 1, max: '4' }) }),
    ),
    repositories: some({ create: fc.boolean(), gitops: fc.constantFrom('ops', 'o/ops.git') }),
    environments: fc.oneof(names, names.map(String)),
    scheduler: some({ values }),
  });
  const flags = fc.oneof(
    some({ createCluster: fc.constant(true), org: word, environments: names.map(String) }),
    some({ kubeContext: word, createRepos: fc.constant(true), name: fc.constant('flag') }),
  );
  const env = some({ NODE_COUNT: fc.constant('7'), CREATE_CLUSTER: fc.constant('true') });
  const findings = some({
    'repositories.gitopsBaseCommit': fc.stringMatching(/^[0-9][0-9e][0-9]{38}$/),
    'scheduler.values': values,
    'cluster.tags': fc.dictionary(word, freeText, { noNullPrototype: true }),
  });
  const file = fc.constantFrom('kalypso.yaml', 'input.json');
  fc.assert(
    fc.property(fc.record({ content, flags, env, findings, file }), (run) => {
      const files = { 'kalypso.yaml': 'state: { backend: s3 }' };
      const text = run.file.endsWith('json') ? JSON.stringify(run.content) : stringify(run.content);
      save(folderWith({ ...files, [run.file]: text }), run, run.findings);
    }),
    { seed: 1, numRuns: 80 },
  );
});
