import { existsSync, mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { afterAll, describe, expect, test } from '@jest/globals';
import { describeFinding, type Finding, validateFolder } from '../../lib/scheduler/index.js';
import {
  config,
  DECLARATION,
  edited,
  type Edits,
  environment,
  type Files,
  inside,
  OFF_GITHUB,
  ON_GITHUB,
  PIN,
  SEEDED,
  sourcesAt,
  summary,
  under,
} from './structure-fixture.js';

const SAMPLE = path.resolve('../shared/kalypso/sample-control-plane');

const object = (kind: string, name: string, spec: unknown): string =>
  JSON.stringify({ apiVersion: 'scheduler.kalypso.io/v1alpha1', kind, metadata: { name }, spec });
const policy = (targets: object, clusterTypes: object = {}): string =>
  object('SchedulingPolicy', 'second', {
    deploymentTargetSelector: { labelSelector: targets },
    clusterTypeSelector: { labelSelector: clusterTypes },
  });
const WORKLOAD = object('Workload', 'sample', {
  deploymentTargets: [{ name: 'web', environment: 'dev', manifests: { repo: 'a' } }],
});
const ALIAS_BOMB = Array.from({ length: 12 }, (_, level) => {
  const items = Array(9).fill(level === 0 ? 'x' : `*a${level - 1}`);
  return `a${level}: &a${level} [${items.join(', ')}]`;
}).join('\n');

const IGNORE = 'main/.sourceignore';
const REGISTRATION = 'main/workloads/sample.yaml';
const BASE = 'dev/base-repo.yaml';
const GITOPS = 'dev/gitops-repo.yaml';
const TYPE = 'dev/cluster-types/default.yaml';
const NEW = 'dev/new.yaml';
const KUSTOMIZATION = 'dev/app/kustomization.yaml';

describe('a folder', () => {
  const root = mkdtempSync(path.join(tmpdir(), 'structure-'));
  afterAll(() => rmSync(root, { recursive: true }));

  function check(files: Files): Promise<Finding[]> {
    const folder = mkdtempSync(path.join(root, 'case-'));
    for (const [name, content] of Object.entries(files)) {
      const file = path.join(folder, name);
      mkdirSync(path.dirname(file), { recursive: true });
      if (typeof content === 'object' && 'link' in content) symlinkSync(content.link, file);
      else writeFileSync(file, content);
    }
    return validateFolder(folder);
  }

  test('what we seed has no findings, together or a branch at a time', async () => {
    expect(await check(SEEDED)).toEqual([]);
    expect(await check(inside('main', SEEDED))).toEqual([]);
    expect(await check(inside('dev', SEEDED))).toEqual([]);
  });

  (existsSync(SAMPLE) ? test : test.skip).each(['.', 'main', 'dev'])(
    "upstream's sample passes: %s",
    async (folder) => expect(await validateFolder(path.join(SAMPLE, folder))).toEqual([]),
  );

  // prettier-ignore
  test.each<[string, Edits, ...string[]]>([
    ['a BOM and CRLF', { [NEW]: `\uFEFF# note\r\n${config('a')}\r\n` }],
    ['UTF-16', { [NEW]: Buffer.from(`\uFEFF${config('a')}`, 'utf16le') }],
    ['several and empty documents', { [NEW]: `---\n---\n${config('a')}\n---\n{}\n---\n${config('b')}\n---\n`, 'dev/empty.yml': '' }],
    ['a List', { [NEW]: `{ kind: List, items: [${config('default')}] }` }, 'error duplicate'],
    ['broken YAML', { [NEW]: 'a: [' }, 'error invalid-yaml'],
    ['a repeated key', { [NEW]: 'a: 1\na: 2' }, 'error invalid-yaml'],
    ['an alias bomb', { [NEW]: ALIAS_BOMB }, 'error invalid-yaml'],
    ['an alias of itself', { [NEW]: '&a { kind: List, items: [*a] }' }, 'error not-kubernetes'],
    ['endless nesting', { [NEW]: '['.repeat(10_000) }, 'error invalid-yaml'],
    ['a huge file', { [NEW]: Buffer.alloc(9 * 2 ** 20) }, 'warning not-checked'],
    ['symbolic links', { [NEW]: { link: 'nowhere' }, 'dev/loop': { link: '.' } }, 'warning symlink'],
    ['other YAML in a hidden folder', { 'dev/.tools/lint.yml': 'rules: []' }, 'error not-kubernetes'],
    ['other extensions, and default exclusions', { 'dev/a.json': '[', 'dev/.github/a.yml': 'on: push', 'dev/.sops.yaml': 'a: 1' }],
    ['what git ignores', { '.gitignore': 'build/', 'dev/build/a.yaml': '[' }],
    ["another operator's kind", { [NEW]: '{ apiVersion: other.io/v1, kind: Template, metadata: { name: a } }' }],

    ['.sourceignore without .github', { [IGNORE]: '.environments/' }, 'error sourceignore-github'],
    ['no .sourceignore', { [IGNORE]: null }, 'warning sourceignore-environments'],
    ['a nested .sourceignore', { 'dev/a/.sourceignore': '/b.yaml\r\n', 'dev/a/b.yaml': '[', 'dev/.github/a.yml': 'on: push' }, 'error sourceignore-github'],
    ['a file included again', { 'dev/.sourceignore': 'a/\n!a/b.yaml', 'dev/a/b.yaml': 'a: 1', 'dev/a/c.yaml': '[' }, 'error not-kubernetes'],
    ['malformed patterns', { 'dev/.sourceignore': '[z-a]\n[\n(\n!\n\\' }],
    ['a hidden path', { [BASE]: ['path: .', 'path: ./templates/'], [IGNORE]: 'templates' }, 'error path-missing'],

    ['files that a kustomization leaves out', { [KUSTOMIZATION]: 'resources: [a.yaml]', 'dev/app/a.yaml': config('a'), 'dev/app/values.yaml': 'a: 1' }],
    ['a missing resource', { [KUSTOMIZATION]: 'resources: [gone.yaml]' }, 'error kustomization'],
    ['a resource that is applied anyway', { [KUSTOMIZATION]: 'resources: [../base-repo.yaml]' }, 'error duplicate'],
    ['a kustomization of itself', { [KUSTOMIZATION]: 'resources: [./]' }, 'error duplicate'],
    ['a remote resource', { [KUSTOMIZATION]: 'resources: [https://example.com/a]', [TYPE]: ['reconciler: flux', 'reconciler: remote'] }, 'warning not-checked'],
    ['patches', { [KUSTOMIZATION]: 'resources: [a.yaml]\npatches: []', 'dev/app/a.yaml': object('ClusterType', 'a', {}).replace('{}', 'null') }, 'warning schema', 'warning not-checked'],

    ['an unknown field', { [TYPE]: ['spec:', 'spec:\n  extra: 1'] }, 'error schema'],
    ['a missing field', { [TYPE]: ['configType: config', ''] }, 'error schema'],
    ['an unquoted label', { [TYPE]: ['"true"', 'true'] }, 'error schema'],
    ['another version', { [TYPE]: ['v1alpha1', 'v1'] }, 'error schema'],
    ['an unknown kind', { [NEW]: object('Cluster', 'a', {}) }, 'error schema'],
    ['manifests as objects', { [NEW]: object('Template', 'a', { type: 'config', manifests: [{}] }) }, 'error schema'],
    ['In without values', { [NEW]: policy({ matchExpressions: [{ key: 'a', operator: 'In' }] }) }, 'error schema'],
    ['an object in both branches', { 'main/a.yaml': config('default') }, 'warning duplicate'],

    ['no GitOpsRepo', { [GITOPS]: null }, 'error gitops-repo-missing'],
    ['no ClusterType', { [TYPE]: null }, 'warning cluster-type-missing'],
    ['no BaseRepo named main', { [BASE]: ['name: main', 'name: base'] }, 'warning base-repo-missing'],
    ['no pin', { [BASE]: [/commit: ".*/, ''] }, 'warning base-repo-unpinned'],
    ['a short pin', { [BASE]: [PIN, 'aaaaaaa'] }, 'error commit-invalid'],
    ['a missing Template', { 'main/templates/flux.yaml': null }, 'error template-missing'],
    ['a removed variable', { 'main/templates/flux.yaml': ['quote $repo', '.Repo'] }, 'error template-variable'],
    ['the same in an unused Template', { 'main/templates/argocd.yaml': ['quote $repo', '.Repo'] }, 'warning template-variable'],
    ['no last newline', { [NEW]: object('Template', 'a', { type: 'config', manifests: ['a', 'b'] }) }, 'warning template-newline'],

    ['GitOps with .git', { [GITOPS]: ['acme/gitops', 'acme/gitops.git'] }, 'error repository-url'],
    ['GitOps in scp form', { [GITOPS]: ['https://github.com/', 'git@github.com:'] }, 'error repository-url'],
    ['GitOps on another host', { [GITOPS]: ['github.com', 'example.com'] }, 'error repository-url'],
    ['forms that work', { [GITOPS]: ['acme/gitops', 'acme/gitops/'], [BASE]: ['acme/plane', 'Acme/plane.git'] }],
    ['a page for Flux', { [BASE]: ['acme/plane', 'acme/plane/tree/main'] }, 'error repository-url'],
    ['a page as a registration', { [REGISTRATION]: ['acme/plane', 'acme/plane/tree/main'] }, 'error repository-url'],
    ['two GitOps repositories', { ...environment('prod'), [GITOPS]: ['acme/gitops', 'acme/other'] }, 'warning gitops-repositories-differ'],
    ['one GitOps branch for two', { ...environment('prod'), [GITOPS]: ['branch: "dev"', 'branch: prod'] }, 'error gitops-branch-shared'],
    ['GitOps onto the control plane', { [GITOPS]: ['acme/gitops', 'acme/plane'] }, 'error gitops-branch-shared'],

    ['a hyphenated environment', environment('pre-prod'), 'error environment-name'],
    ['an environment named default', { [DECLARATION]: ['name: "dev"', 'name: default'] }, 'warning environment-name'],
    ['a registration named main', { [REGISTRATION]: ['name: sample', 'name: main'] }, 'error registration-name'],
    ['a long registration', { [REGISTRATION]: ['name: sample', `name: ${'a'.repeat(60)}`] }, 'warning name-too-long'],
    ['a long policy name', { 'dev/scheduling-policies/sample.yaml': ['name: sample', `name: ${'a'.repeat(64)}`] }, 'error name-too-long'],
    ['a Workload in an environment', { [NEW]: WORKLOAD }, 'error workload-unregistered'],
    ['a Workload on main', { 'main/a.yaml': WORKLOAD }, 'error workload-unregistered'],
    ['a stray Environment', { 'main/a.yaml': SEEDED[DECLARATION]! }, 'warning misplaced'],

    ['a catch-all policy', { [NEW]: policy({}) }, 'warning policy-collision'],
    ['a catch-all for other clusters', { [NEW]: policy({}, { matchLabels: { size: 'large' } }) }, 'warning policy-unmatched'],
    ['a policy for other targets', { [NEW]: policy({ matchLabels: { workload: 'other' } }) }],
    ['a policy that selects nothing', { 'dev/scheduling-policies/sample.yaml': policy({}).replace('second', 'all'), [NEW]: policy({ matchExpressions: [{ key: 'workload', operator: 'DoesNotExist' }] }) }],
    ['a known target selected twice', { [NEW]: policy({}), [REGISTRATION]: ['kalypso/sample', 'apps'], 'apps/workload/a.yaml': WORKLOAD }, 'error policy-collision'],

    ['config without its label', { [NEW]: config('a', { 'platform-config': undefined }) }, 'warning config-unlabelled'],
    ['App Configuration without it', { [NEW]: config('azure-app-config', { 'platform-config': undefined }) }],
    ['managed-by', { [NEW]: config('a', { 'app.kubernetes.io/managed-by': 'me' }) }, 'warning config-label'],
    ['config for no cluster type', { [NEW]: config('a', { 'cluster-type': 'gone' }) }, 'warning config-label'],
    ['labels that can match', { [NEW]: config('a', { 'cluster-type': 'default', 'runs-sample': 'true', workload: 'a', absent: '' }) }],
    ['a ConfigSchema that is not JSON', { [NEW]: object('ConfigSchema', 'a', { schema: 'type: object' }) }, 'warning config-schema'],
  ])('%s', async (_name, edits, ...expected) => {
    expect(summary(await check(edited(SEEDED, edits)))).toEqual(expected);
  });

  describe('with a source that would send our token to another host', () => {
    const LEAKS = sourcesAt('https://git.example/acme/app');
    const TEAM = 'kalypso/sample/workload';
    const refusals = async (edits: Edits) =>
      (await check(edited(SEEDED, edits))).filter(
        ({ rule, severity }) => rule === 'repository-host' && severity === 'error',
      );

    test('is refused however the address is disguised, and the address is not repeated', async () => {
      const files = [...OFF_GITHUB, ...ON_GITHUB].map((url, n) => [
        `dev/${n}.yaml`,
        sourcesAt(url, `a${n}`).WorkloadRegistration,
      ]);
      const found = await refusals(Object.fromEntries(files));
      expect(found.map(({ file }) => file).sort()).toEqual(
        OFF_GITHUB.map((_, n) => `${n}.yaml`).sort(),
      );
      expect(JSON.stringify(found)).not.toMatch(/planted|evil/);
    });

    test.each(['main', 'main/.environments', 'dev'])('is refused in %s', async (folder) => {
      const files = Object.entries(LEAKS).map(([kind, text]) => [`${folder}/${kind}.yaml`, text]);
      expect(await refusals(Object.fromEntries(files))).toHaveLength(files.length);
    });

    const list = (item: string) =>
      `{"apiVersion": "v1", "kind": "List", "metadata": {"name": "a"}, "items": [${item}]}`;
    // prettier-ignore
    test.each<[string, Edits]>([
      ['in a list of lists', { [NEW]: list(list(LEAKS.BaseRepo)) }],
      ['behind patches that are not followed', { [KUSTOMIZATION]: 'resources: [a.yaml]\npatches: []', 'dev/app/a.yaml': LEAKS.BaseRepo }],
      ['when a Template renders it', { [`${TEAM}/a.yaml`]: WORKLOAD, 'main/templates/namespace.yaml': object('Template', 'namespace', { type: 'namespace', manifests: [LEAKS.GitRepository] }) }],
    ])('is refused %s', async (_name, edits) => {
      expect(await refusals(edits)).toHaveLength(1);
    });

    test('is no fault where the source has no token of ours', async () => {
      const target = WORKLOAD.replace('"repo":"a"', '"repo":"https://git.example/acme/app"');
      const own = LEAKS.GitRepository.replace('gh-repo-secret', 'theirs');
      expect(await refusals({ [`${TEAM}/a.yaml`]: target, [NEW]: own })).toEqual([]);
    });
  });

  test('a finding has the branch, file and line of the field', async () => {
    const findings = await check(
      edited(SEEDED, {
        [NEW]: `${config('a')}\r\n---\r\napiVersion: v1\r\nkind: ConfigMap\r\nmetadata: { name: b }\r\ndata:\r\n  PORT: 80\r\n`,
      }),
    );
    expect(findings.map(describeFinding)).toEqual([
      'dev:new.yaml:7: ConfigMap b: data.PORT must be a string.',
    ]);
  });

  test('a branch alone is told by its objects', async () => {
    const main = inside('main', edited(SEEDED, { [DECLARATION]: null }));
    const dev = inside('dev', edited(SEEDED, { [GITOPS]: null }));
    expect(summary(await check(main))).toEqual(['error environments-missing']);
    expect(summary(await check(dev))).toEqual(['error gitops-repo-missing']);
    expect(summary(await check({ 'README.md': '' }))).toEqual(['error not-a-control-plane']);
  });

  test('an environment that kept the files of main is still an environment', async () => {
    const files = edited(SEEDED, { [BASE]: null });
    const findings = await check({ ...inside('main', files), ...inside('dev', files) });
    expect(summary(findings)).toEqual(['warning base-repo-missing']);
  });

  test('environments may be folders of main', async () => {
    const files = edited(SEEDED, {
      [DECLARATION]: [/branch: "dev"\s+path: \./, 'branch: main\n    path: envs/dev'],
      [BASE]: ['path: .', 'path: templates'],
      'dev/scheduling-policies/': null,
    });
    const layout = { ...inside('main', files), ...under('envs/dev', inside('dev', files)) };
    expect(await check(layout)).toEqual([]);
  });

  test('that does not exist is wrong usage', async () => {
    await expect(validateFolder(path.join(root, 'gone'))).rejects.toMatchObject({ exitCode: 2 });
  });
});
