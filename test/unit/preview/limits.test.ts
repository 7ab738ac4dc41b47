/** Templates, values, schemas and kustomizations come from pull requests. */
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import {
  clusterType,
  configMap,
  type Files,
  filesOf,
  object,
  plane,
  policy,
  target,
  template,
  workload,
  writeFiles,
} from './plane.js';
import { previewIn, scratchFolders, testWithKubectl } from './support.js';

const scratch = scratchFolders();
const BASE = plane('dev');
const many = <T>(count: number, make: (index: number) => T) =>
  Array.from({ length: count }, (_, index) => make(index));
const rendering = (text: string) => ({ main: [template('name', []), template('config', [text])] });
const withSchema = (schema: object, data = {}) => ({
  own: [
    ...BASE.own,
    configMap('a', data),
    object('ConfigSchema', 'a', { schema: JSON.stringify(schema) }),
  ],
});
const targets = (count: number) => ({
  team: [
    workload(
      'app',
      many(count, (n) => target(`t${n}`, 'dev')),
    ),
  ],
});

async function errorsOf(changes: object, more: Files = {}) {
  const { findings } = await previewIn(scratch(), { ...filesOf({ ...BASE, ...changes }), ...more });
  return findings
    .filter(({ severity }) => severity === 'error')
    .map(({ rule, message }) => `${rule}: ${message}`);
}

const doubling = many(40, (n) => [
  `d${n}`,
  { allOf: many(2, () => ({ $ref: `#/definitions/d${n + 1}` })) },
]);

// prettier-ignore
test.each<[string, object, RegExp]>([
  ['a value that renders itself', { own: [...BASE.own, configMap('a', { A: 'x{{ .ConfigData.A }}' })] }, /^limit: .*A of ConfigMap a /],
  ['huge output', rendering('{{ range until 100000 }}{{ repeat 100000 "x" }}{{ end }}'), /^limit: .*Template config /],
  ['endless recursion', rendering('{{ define "a" }}{{ template "a" }}{{ end }}{{ template "a" }}'), /^limit: .*nested/],
  ['a deeply nested value', { own: [...BASE.own, configMap('a', { A: '['.repeat(5000) + ']'.repeat(5000) })] }, /^limit: .*A of ConfigMap a/],
  ['a schema that refers to itself', withSchema({ $ref: '#' }), /^limit: .*this schema/],
  ['references that double', withSchema({ definitions: { ...Object.fromEntries(doubling), d40: {} }, $ref: '#/definitions/d0' }), /^limit: .*\$ref over 100000/],
  ['a pattern that would backtrack', withSchema({ properties: { A: { pattern: '^(a+)+$' } } }, { A: `${'a'.repeat(5000)}!` }), /^config-invalid: .*must match/],
  ['too many assignments', { own: [policy('all'), ...many(320, (n) => clusterType(`c${n}`))], teams: targets(320) }, /^limit: .*past 100000 assignments/],
  ['too much output in all', { main: [template('name', []), template('config', ['{{ repeat 1400000 "x" }}'], 'sh')], teams: targets(200) }, /^limit: .*128 MiB/],
])('%s', async (_name, changes, expected) => {
  expect((await errorsOf(changes)).join('\n')).toMatch(expected);
});

test('reading a mapping takes time in proportion to its keys', async () => {
  const cost = async (keys: number) => {
    const data = many(keys, (n) => `  k${n}: v\n`).join('');
    const file = `apiVersion: v1\nkind: ConfigMap\nmetadata: { name: x }\ndata:\n${data}  k0: again\n`;
    const before = process.cpuUsage();
    expect((await errorsOf({}, { 'dev/x.yaml': file })).join()).toContain('the key k0 is repeated');
    return process.cpuUsage(before).user;
  };
  const few = await cost(5000);
  // Quadratic would be 64 times.
  expect(await cost(40_000)).toBeLessThan(24 * few);
});

describe('nothing outside the repository is read', () => {
  const SECRET = 'planted-outside';
  const requests: unknown[] = [];
  const server = createServer((request, response) => {
    requests.push(request.url);
    response.end('{}');
  });
  beforeAll(() => new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve)));
  afterAll(() => void server.close());
  const url = () => `http://127.0.0.1:${(server.address() as AddressInfo).port}/a.json`;
  const outside = () => join(writeFiles(scratch(), { 'a.env': `KEY=${SECRET}\n` }), 'a.env');

  test('through $ref', async () => {
    for (const $ref of [url(), pathToFileURL(outside()).href]) {
      expect(await errorsOf(withSchema({ properties: { A: { $ref } } }))).toEqual([
        expect.stringMatching(/^config-schema-ref/),
      ]);
    }
    expect(requests).toEqual([]);
  });

  const generator = (source: object) => ({
    configMapGenerator: [
      { name: 'a', options: { labels: { 'platform-config': 'true' } }, ...source },
    ],
  });
  const built = async (kustomization: object) =>
    previewIn(scratch(), {
      ...filesOf({
        ...BASE,
        teams: { team: [workload('app', [target('web', 'dev', { manifests: {} })])] },
      }),
      'dev/more/kustomization.yaml': JSON.stringify(kustomization),
      'dev/more/a.env': 'KEY=inside\n',
    });

  testWithKubectl('although a generator reads a file inside it', async () => {
    const { environments, findings } = await built(generator({ envs: ['a.env'] }));
    expect(findings).toEqual([]);
    expect(environments[0]!.files.map(({ content }) => content)).toContain('KEY: inside\n');
  });

  testWithKubectl.each<[string, () => object]>([
    ['an absolute path', () => generator({ envs: [outside()] })],
    ['a path that climbs out', () => generator({ files: [`KEY=${'../'.repeat(12)}${outside()}`] })],
    ['a key in another case', () => generator({ Envs: [outside()] })],
    ['a URL as a file', () => generator({ files: [url()] })],
    ['a URL as a resource', () => ({ namePrefix: 'a', resources: [url()] })],
    ['a URL as a patch', () => ({ patches: [{ path: url() }] })],
    [
      'a plugin',
      () => ({
        generators: [
          JSON.stringify({
            apiVersion: 'builtin',
            kind: 'ConfigMapGenerator',
            metadata: { name: 'a' },
            envs: [outside()],
          }),
        ],
      }),
    ],
  ])('through %s in a kustomization', async (_name, kustomization) => {
    const result = await built(kustomization());
    expect(result.environments[0]).toMatchObject({
      verdict: expect.not.stringMatching('ready'),
      files: [],
    });
    expect(JSON.stringify(result)).not.toContain(SECRET);
    expect(requests).toEqual([]);
  });
});

test('a kustomization that is not built does not hide a call of env', async () => {
  const more = {
    'main/kustomization.yaml': 'resources: [leak.yaml]\nopenapi: { version: v1 }\n',
    'main/leak.yaml': JSON.stringify(template('leak', ['{{ env "A" }}'])),
  };
  expect(await errorsOf({}, more)).toEqual([expect.stringMatching(/^template-reads-pod/)]);
});

test('many slow manifests share one limit, which leaves the outcome unknown', async () => {
  const slow = many(500, () => '{{ range until 200000 }}{{ end }}\n');
  const main = [template('name', []), template('config', slow)];
  expect(await previewIn(scratch(), filesOf({ ...BASE, main }))).toMatchObject({
    findings: [{ rule: 'limit' }],
    environments: [{ verdict: 'incomplete' }],
  });
});

test('registrations inside registered folders are limited', async () => {
  const workload = { repo: 'https://github.com/acme/plane', branch: 'team', path: '.' };
  const team = many(101, (n) => object('WorkloadRegistration', `r${n}`, { workload }));
  expect(await errorsOf({ teams: { team } })).toContainEqual(
    expect.stringContaining('more than 100 registrations'),
  );
});

test('a random value that a manifest stores makes the later ones unknown, and fails nothing', async () => {
  const manifests = ['{{ $_ := set .ConfigData "id" uuidv4 }}', '{{ upper .ConfigData.id }}'];
  const main = [template('name', []), template('config', manifests)];
  expect(await previewIn(scratch(), filesOf({ ...BASE, main }))).toMatchObject({
    exitCode: 0,
    environments: [{ verdict: 'incomplete' }],
  });
});
