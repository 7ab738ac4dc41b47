import { readFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import {
  anyMap,
  deepCopy,
  dict,
  FUNCTIONS,
  list,
  parseTemplate,
  parseYaml,
  render,
  toBytes,
  toPlain,
} from '../../../lib/go-template/index.js';
import { dataOf, outcome, rendered } from './support.js';

const named = (support: string) =>
  [...FUNCTIONS].filter(([, it]) => it === support).map(([name]) => name);

test('a template lists its calls with their lines, also those that never run', () => {
  const { calls } = parseTemplate(
    'a\n{{ if false }}{{ env "A" |\n upper }}{{ end }}\n{{/* now\n*/}}{{ define "b" }}{{ (now) }}{{ end }}',
  );
  expect(calls).toEqual([
    { name: 'env', line: 2 },
    { name: 'upper', line: 3 },
    { name: 'now', line: 5 },
  ]);
});

test.each([
  [
    'a\n\n{{ toYAML . }}',
    { kind: 'parse', line: 3, functionName: 'toYAML', message: 'function "toYAML" not defined' },
  ],
  ['a\n{{ if 1 }}\nb\n', { kind: 'parse', line: 2, message: '{{if}} has no {{end}}' }],
  [
    '{{ 1 -}}\n\n{{ .Nope }}',
    { kind: 'execute', line: 3, message: "can't evaluate field Nope in type scheduler.dataType" },
  ],
  [
    '{{ fail\n"why" }}',
    { kind: 'execute', line: 1, functionName: 'fail', message: 'error calling fail: why' },
  ],
  [
    '{{ upper\n1 }}',
    { kind: 'execute', line: 2, message: 'wrong type of argument for upper: want string, got int' },
  ],
])('the error for %j says where and why', (template, expected) => {
  expect(outcome(template)).toMatchObject({ ...expected, pass: 1 });
});

test('an error in a value that is rendered again quotes the line', () => {
  expect(outcome('{{ .ConfigData.A }}', { A: 'one\ntwo {{ .Nope }}' })).toMatchObject({
    kind: 'execute',
    pass: 2,
    line: 2,
    excerpt: 'two {{ .Nope }}',
  });
});

test('the caller sees the calls in each output that is rendered again', () => {
  const seen: string[] = [];
  const data = dataOf({ A: 'a{{ if false }}{{ env "TOKEN" }}{{ end }}' });
  const output = render(parseTemplate('{{ .ConfigData.A }}'), data, {
    onRerender: ({ calls }) => seen.push(...calls.map(({ name }) => name)),
  });
  expect([output, seen]).toEqual(['a', ['env']]);
});

test("the functions are Sprig's 150, the 18 of Go that they do not hide, and the scheduler's 4", () => {
  expect(FUNCTIONS.size).toBe(150 + 18 + 4);
  expect(named('reads-pod')).toEqual(['env', 'expandenv', 'getHostByName']);
  expect(named('unordered')).toEqual(['keys', 'values']);
});

test.each([
  'now',
  'randAlpha 3',
  'genCA "a" 1',
  'env "PATH"',
  'expandenv "$PATH"',
  'getHostByName "localhost"',
  'printf "%p" .Labels',
  'regexMatch "(?P<n>a)(?P<n>a)" "aa"',
  'snakecase "a\\xff"',
  'merge (dict "a" (semver "1")) (dict "a" dict)',
])('%s cannot be previewed, which matters only if it runs', (call) => {
  const functionName = call.split(' ')[0];
  expect(outcome(`\n{{ ${call} }}`)).toMatchObject({
    kind: 'unpreviewable',
    line: 2,
    functionName,
  });
  expect(rendered(`a{{ if false }}{{ ${call} }}{{ end }}`)).toBe('a');
});

test("nothing reaches JavaScript's prototypes", () => {
  for (const name of ['constructor', '__proto__', 'valueOf', 'hasOwnProperty']) {
    expect(outcome(`{{ ${name} }}`)).toMatchObject({ kind: 'parse' });
    expect(outcome(`{{ .${name} }}`)).toMatchObject({ kind: 'execute' });
    expect(outcome(`{{ (semver "1").${name} }}`)).toMatchObject({ kind: 'execute' });
    expect(rendered(`{{ .ConfigData.${name} }}`)).toBe('<no value>');
    expect(rendered(`{{ regexReplaceAll "(?P<${name}>a)" "a" "<$${name}>" }}`)).toBe('<a>');
    expect(rendered(`{{ regexReplaceAll "a" "a" "<$${name}>" }}`)).toBe('<>');
  }
  const plain = toPlain(parseYaml('__proto__: {polluted: 1}')!);
  expect(Object.getPrototypeOf(plain)).toBeNull();
  expect(JSON.stringify(plain)).toBe('{"__proto__":{"polluted":1}}');
});

test('a rendering changes its data, but not what the data was copied from', () => {
  const original = dict([['app', anyMap([['a', 1n]])]]);
  const copy = deepCopy(original);
  render(parseTemplate('{{ merge . (dict "app" (dict "b" 2)) }}'), copy);
  expect(toPlain(list([original, copy]))).toEqual([{ app: { a: 1 } }, { app: { a: 1, b: 2 } }]);
});

test('output that is not UTF-8 keeps its bytes', () => {
  expect([...toBytes(rendered('{{ trunc 2 "aé" }}'))]).toEqual([0x61, 0xc3]);
});

test('the manual lists every function', () => {
  const manual = readFileSync(new URL('../../../docs/templates.md', import.meta.url), 'utf8');
  expect([...FUNCTIONS.keys()].filter((name) => !manual.includes(`\`${name}\``))).toEqual([]);
});
