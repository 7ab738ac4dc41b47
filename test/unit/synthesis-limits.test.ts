import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from '@jest/globals';
import { Token } from 'cdktf';
import { loadConfig } from '../../lib/config/load.js';
import { rootModules } from '../../lib/fleet/members/export.js';

const cwd = mkdtempSync(join(tmpdir(), 'kalypso-limits-'));
afterAll(() => rmSync(cwd, { recursive: true }));

function load(text: string, env = {}) {
  writeFileSync(join(cwd, 'kalypso.yaml'), `repositories: { create: true }\n${text}\n`);
  return loadConfig({ env, cwd });
}

const exported = (text: string) => [...rootModules(load(text), 'hcl').values()].join('\n');
const nested = (depth: number) => `${'{ a: '.repeat(depth)}innermost${' }'.repeat(depth)}`;

// CDKTF makes these itself, so the test follows its encoding if that changes.
const reference = { resolve: () => 'replaced', creationStack: [], toString: () => '' };
const TOKENS = {
  string: Token.asString(reference),
  list: Token.asList(reference)[0],
  map: Object.keys(Token.asStringMap(reference))[0],
  number: Token.asNumber(reference),
  'number in text': `id ${Token.asNumber(reference)}`,
  'list of numbers': Token.asNumberList(reference)[0],
};

test.each(Object.entries(TOKENS))('a %s token is refused wherever it stands', (_, token) => {
  const value = JSON.stringify(token);
  const refusal = (where: string) => new RegExp(`yaml:2: ${where}: This looks like a token`);
  expect(() => load(`cluster: { tags: { team: ${value} } }`)).toThrow(refusal('cluster.tags.team'));
  expect(() => load(`cluster: { kubeContext: ${value} }`)).toThrow(refusal('cluster.kubeContext'));
  expect(() => load(`state: { config: { key: ${value} } }`)).toThrow(refusal('state.config.key'));
  expect(() => load(`scheduler: { values: { a: [${value}] } }`)).toThrow(
    refusal('scheduler.values.a.0'),
  );
  expect(() => load(`scheduler: { values: { ${value}: 1 } }`)).toThrow(refusal('scheduler.values'));
});

test('a token is refused in a variable too', () => {
  expect(() => load('', { NODE_SIZE: TOKENS.string })).toThrow('This looks like a token');
});

test.each(['TfToken[TOKEN.5]', 'build-1e295', 'build-1e999', '1.888154589708794e+289'])(
  '%s only resembles a token, and is exported as it is',
  (text) => {
    expect(exported(`cluster: { create: true, tags: { team: "${text}" } }`)).toContain(`"${text}"`);
  },
);

test.each(['scheduler: { values: % }', 'state: { backend: s3, config: % }'])(
  '%s may be 190 levels deep',
  (form) => {
    expect(exported(form.replace('%', nested(190)))).toContain('"innermost"');
    expect(() => load(form.replace('%', nested(191)))).toThrow('more than 190 levels deep');
  },
);

test.each([400, 700, 1000, 20_000])('%i levels are refused for their depth', (depth) => {
  expect(() => load(`scheduler: { values: ${nested(depth)} }`)).toThrow(/yaml:2: .*nested .*deep/);
});
