/** `validate` finds everything that the seeded `ci.yaml` finds. It needs the lab's tools, and no lab. */
import { mkdtempSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { beforeAll, expect, test } from '@jest/globals';
import { execa } from 'execa';
import { parse, stringify } from 'yaml';
import { validate } from '../../lib/runner.js';
import { installTools, TOOLS_BIN } from '../lab/tools.js';
import {
  configMap,
  type Files,
  object,
  policy,
  template,
  workload,
  writeFiles,
} from '../unit/preview/plane.js';
import { scratchFolders } from '../unit/preview/support.js';
import {
  edited,
  type Edits,
  inside,
  OFF_GITHUB,
  ON_GITHUB,
  SEEDED,
  sourcesAt,
} from '../unit/structure-fixture.js';

const MAIN = inside('main', SEEDED);
const SCRIPT = parse(String(MAIN['.github/workflows/ci.yaml'])).jobs.check.steps[1].run;
const env = { PATH: [TOOLS_BIN, process.env.PATH].join(delimiter) };
const scratch = scratchFolders();
beforeAll(installTools);

/** The files in which `ci.yaml` finds a fault, and those of them that `validate` passes. */
async function compare(edits: Edits) {
  const cwd = writeFiles(scratch(), edited(MAIN, edits) as Files);
  const RUNNER_TEMP = mkdtempSync(join(scratch(), 'runner-'));
  const { stdout } = await execa('bash', ['-e', '-c', SCRIPT], {
    cwd,
    env: { ...env, RUNNER_TEMP },
    reject: false,
  });
  expect(stdout).toMatch(/^Checked \d+ objects/m);
  const faulty = [
    ...new Set([...stdout.matchAll(/^::error file=(.*?)::/gm)].map(([, file]) => file!)),
  ];
  const { findings } = await validate('.', {}, { cwd, env });
  return {
    faulty,
    findings,
    missed: faulty.filter((path) => !findings.some(({ file }) => file?.startsWith(path))),
  };
}

const AT = { repo: 'https://github.com/acme/plane', branch: 'main', path: '.' };
const SELECTOR = {
  matchLabels: { a: 'b' },
  matchExpressions: [{ key: 'a', operator: 'In', values: ['b'] }],
};
const OBJECTS = [
  object('WorkloadRegistration', 'a', { workload: AT, workspace: 'a' }),
  object(
    'ClusterType',
    'a',
    { reconciler: 'a', namespaceService: 'a', configType: 'a' },
    { a: 'b' },
  ),
  object('ConfigSchema', 'a', { schema: '{}' }),
  object('DeploymentTarget', 'a', {
    environment: 'a',
    manifests: { a: 'b' },
    configSchemas: ['{}'],
  }),
  object('BaseRepo', 'a', { ...AT, commit: 'a'.repeat(40) }),
  object('GitOpsRepo', 'a', AT),
  policy('a', SELECTOR, {}, 'a'),
  template('a', ['a: 1\n', 'b: 2\n'], 'sh'),
  configMap('a', { A: 'b' }),
  {
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { name: 'a', labels: { a: 'b' }, annotations: { a: 'b' } },
  },
];
const WRONG = ['null', '1', 'yes', '2024-01-02', '1_0', '[]', '[x]', '{ x: [] }', 'Not_Valid'];

/** The object with each of its fields in turn left out, and replaced by each wrong value. */
function* mutations(value: any, rebuild: (changed: unknown) => unknown): Generator<string> {
  for (const key of typeof value === 'object' && value ? Object.keys(value) : []) {
    const put = (inner: unknown) =>
      rebuild(Object.assign(Array.isArray(value) ? [] : {}, value, { [key]: inner }));
    yield stringify(put(undefined));
    for (const wrong of WRONG) yield stringify(put('WRONG')).replace('WRONG', wrong);
    yield* mutations(value[key], put);
  }
}

test('in each field of each kind', async () => {
  const texts = OBJECTS.flatMap((one) => [...mutations(one, (same) => same)]);
  const files = texts.map((text, n) => [
    `cases/${n}.yaml`,
    text.replace(/^ {2}name: .*/m, (line) => line.replace(/: (a|Not_Valid)$/, `: $1${n}`)),
  ]);
  const { faulty, missed } = await compare(Object.fromEntries(files));
  expect(faulty.length).toBeGreaterThan(500);
  expect(missed.map((path) => Object.fromEntries(files)[path])).toEqual([]);
});

const json = JSON.stringify;
const DECLARATION = String(MAIN['.environments/dev.yaml']);
const TEMPLATES = [
  '{{ .Repo }}',
  '{{ if 1 }}{{ .Names }}{{ end }}',
  '{{ range .Labels }}{{ end }}{{ .Other }}',
  '{{ end }}',
  '{{ if 1 }}',
  '{{ .Workload',
];

// prettier-ignore
test.each<[string, Edits]>([
  ['templates', Object.fromEntries(TEMPLATES.map((text, n) => [`t${n}.yaml`, json(template(`t${n}`, [text]))]))],
  ['glued manifests', { 'a.yaml': json(template('a', ['a', 'b'])) }],
  ['broken files', { 'a.yaml': 'a: [', 'b.yaml': 'a: 1\na: 2', 'c.yaml': '- a', 'd.yaml': 'a: *nowhere' }],
  ['one object twice', { 'a.yaml': json(configMap('a', {})), 'b.yaml': json(configMap('a', {})) }],
  ['kinds that main cannot hold', { 'a.yaml': json(workload('a', [])), 'b.yaml': json(object('Assignment', 'a', { workload: 'a', deploymentTarget: 'a', clusterType: 'a' })), 'c.yaml': json(object('Other', 'a', {})) }],
  ['environments', { 'a.yaml': DECLARATION.replace('"dev"', 'qa'), '.environments/b.yaml': DECLARATION.replace('"dev"', 'pre-prod'), '.environments/c.yaml': DECLARATION.replace('"dev"', 'main') }],
  ['a registration named main', { 'workloads/sample.yaml': ['name: sample', 'name: main'] }],
  ['.github in sight', { '.sourceignore': '.environments/' }],
  ['.environments in sight', { '.sourceignore': '.github/' }],
  ['a kustomization that does not build', { 'app/kustomization.yaml': 'resources: [a.yaml]\npatches: [{ patch: nonsense }]', 'app/a.yaml': json(configMap('a', {})) }],
])('in %s', async (_name, edits) => {
  const { faulty, missed } = await compare(edits);
  expect(faulty.length).toBeGreaterThanOrEqual(Math.max(1, Object.keys(edits).length - 1));
  expect(missed).toEqual([]);
});

test('in the address of each source, where both refuse the same ones', async () => {
  const filesFor = (urls: string[], prefix: string) =>
    urls.flatMap((url, n) =>
      Object.entries(sourcesAt(url, `${prefix}${n}`)).map(([kind, text]) => [
        `${kind === 'Environment' ? '.environments' : kind}/${prefix}${n}.yaml`,
        text,
      ]),
    );
  const refused = filesFor(OFF_GITHUB, 'off');
  const { faulty, findings } = await compare(
    Object.fromEntries([...refused, ...filesFor(ON_GITHUB, 'on')]),
  );
  const expected = refused.map(([file]) => file).sort();
  const found = findings.filter(
    ({ rule, severity }) => rule === 'repository-host' && severity === 'error',
  );
  expect(faulty.sort()).toEqual(expected);
  expect([...new Set(found.map(({ file }) => file))].sort()).toEqual(expected);
});

test("in a workload's versions, which must be the same in each declared environment", async () => {
  const target = (environment: string, digit: string, more = {}) =>
    json(
      object(
        'DeploymentTarget',
        `shop-${environment}`,
        { environment, manifests: { ...AT, commit: digit.repeat(40), ...more } },
        { workload: 'shop', workspace: 'a' },
      ),
    );
  const beside = (other: string) =>
    compare({
      '.environments/prod.yaml': DECLARATION.replace('"dev"', 'prod'),
      'shop.yaml': `${target('dev', 'a')}\n---\n${other}`,
    });
  const refused = await beside(target('prod', 'b', { repo: `${AT.repo}.git` }));
  expect(refused.faulty).toEqual(['shop.yaml']);
  expect(refused.findings.map(({ rule }) => rule)).toContain('versions-differ');
  const retried = await beside(target('prod', 'a', { attempt: '2' }));
  expect(retried.faulty).toEqual(['shop.yaml']);
  expect(retried.findings.map(({ rule }) => rule)).toContain('versions-differ');
  for (const other of [
    target('prod', 'a'),
    target('prod', 'b', { branch: 'next' }),
    target('gone', 'b'),
  ]) {
    const { faulty, findings } = await beside(other);
    expect(faulty).toEqual([]);
    expect(findings.map(({ rule }) => rule)).not.toContain('versions-differ');
  }
});

test('and ci.yaml passes what Flux accepts', async () => {
  const local = { name: 'local', annotations: { 'config.kubernetes.io/local-config': 'true' } };
  const { faulty } = await compare({
    'list.yaml': json({ kind: 'List', items: [configMap('a', {})] }),
    'empty.yaml': '{}',
    'local.yaml': json({ ...object('Template', 'local', 1), metadata: local }),
    'other.yaml': json({ ...object('Environment', 'a', 1), apiVersion: 'other.io/v1' }),
    'blank.yaml': json(template('a', ['', 'a: 1'])),
  });
  expect(faulty).toEqual([]);
});
