/** What every reader of users' YAML does with files that are very large, or were pasted. */
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { afterAll, describe, expect, test } from '@jest/globals';
import { parseRepositoryFile, whyTooComplex } from '../../lib/base/yaml.js';
import { contextNames } from '../../lib/config/kubeconfig.js';
import { readConfigFile } from '../../lib/config/sources/file.js';
import { describeFinding, validateFolder } from '../../lib/scheduler/index.js';
import { Branch } from '../../lib/scheduler/model/read/branch.js';
import { ReadBudget } from '../../lib/scheduler/model/read/budget.js';
import { LIMITS, SnapshotBuilder } from '../../lib/scheduler/model/read/snapshot.js';
import { compileSchema } from '../../lib/scheduler/model/schedule/json-schema.js';

const root = mkdtempSync(path.join(tmpdir(), 'yaml-readers-'));
afterAll(() => rmSync(root, { recursive: true }));

function written(content: string, name = 'a.yaml'): string {
  const file = path.join(mkdtempSync(path.join(root, 'case-')), name);
  writeFileSync(file, content);
  return file;
}

const object = (name = 'x') =>
  `apiVersion: example.io/v1\nkind: Data\nmetadata:\n  name: ${name}\n`;
const times = (count: number, text: (index: number) => string) =>
  Array.from({ length: count }, (_, index) => text(index)).join('');

const settings = (text: string) => readConfigFile(written(text), 'a.yaml');
const contexts = (text: string) => contextNames({ KUBECONFIG: written(text) });
async function findings(text: string, name?: string): Promise<string> {
  const found = await validateFolder(path.dirname(written(text, name)));
  return found.map(describeFinding).join('\n');
}

describe('a file that would take gigabytes', () => {
  const SMALL_ITEMS = `${object()}spec: [${'{},'.repeat(200_000)}]\n`;

  test.each([
    ['small items', SMALL_ITEMS],
    ['levels', '['.repeat(600_000)],
    ['lines of a block', `a: |\n b\n${'\n'.repeat(600_000)} c\n`],
    ['lines in quotes', `a: 'b${'\n'.repeat(600_000)} c'\n`],
    ['unknown escapes', `a: "${'\\q'.repeat(600_000)}"\n`],
    ['aliases', `a: &a b\nc: [${'*a,'.repeat(10_000)}]\n`],
  ])('is known by its %s', (_, text) => {
    expect(whyTooComplex(text)).toMatch(/too many/);
  });

  test('is refused by each reader', async () => {
    expect(await findings(SMALL_ITEMS)).toMatch(/a.yaml: Not fully checked: .*too many items/);
    expect(() => settings(SMALL_ITEMS)).toThrow('too large for a configuration');
    expect(() => contexts(SMALL_ITEMS)).toThrow('too many items');
    expect(() => parseRepositoryFile(SMALL_ITEMS, 'a.yaml')).toThrow('a.yaml is too large');
    expect(() => compileSchema(`{"enum":[${'{},'.repeat(1e6)}{}]}`)).toThrow('over 2 MiB');
  });

  test('may be many documents, for a reader that keeps them all', () => {
    expect(() => parseRepositoryFile('---\n'.repeat(100_000), 'a.yaml')).toThrow('too large');
  });

  test('may be deep, or hold aliases of something large', async () => {
    const deep = `${object()}spec: ${'['.repeat(20_000)}${']'.repeat(20_000)}\n`;
    const aliased = `${object()}a: &a ${'x'.repeat(1e6)}\nb: [${'*a,'.repeat(100)}]\n`;

    expect(await findings(deep)).toContain('nested too deep');
    expect(await findings(aliased)).toContain('aliases expand too far');
    expect(() => settings(deep)).toThrow('a.yaml:');
    expect(() => contexts(deep)).toThrow('cannot be read as a kubeconfig');
  });
});

test('a KEY=value file with thousands of wrong lines is refused for the first ones', () => {
  const file = written('WRONG=1\n'.repeat(5000), 'a.env');

  expect(readConfigFile(file, 'a.env').problems).toHaveLength(20);
});

describe('files that are too large together', () => {
  function budgetWith(room: number): ReadBudget {
    const budget = new ReadBudget();
    budget.spend(budget.room - room);
    return budget;
  }

  test.each([
    ['many files', times(200, (index) => `${object(`x${index}`)}|`).split('|')],
    ['many empty documents', ['---\n'.repeat(200)]],
  ])('are not checked, and leave room for other sources: %s', (_, texts) => {
    const named = [
      ...texts.map((text, at) => [`big/${at}.yaml`, text]),
      ['small/a.yaml', object()],
    ];
    const files = new Map(
      named.map(([file, text]) => [file!, { type: 'text' as const, text: text! }]),
    );
    const branch = new Branch({ files, truncated: false }, budgetWith(100_000));

    expect(branch.sync('big', {})).toMatchObject({
      complete: false,
      findings: [{ severity: 'warning', rule: 'not-checked' }],
    });
    expect(branch.sync('small', {})).toMatchObject({ complete: true, manifests: [{ name: 'x' }] });
  });

  test('are not kept, once earlier branches have taken the room', async () => {
    const budget = budgetWith(1500);
    const read = async () => {
      const builder = new SnapshotBuilder(budget);
      await builder.addFile('a.yaml', 1000, () => Buffer.alloc(1000, '#'));
      return builder.build().truncated;
    };

    expect([await read(), await read()]).toEqual([false, true]);
  });
});

describe('an honest large file', () => {
  const field = (index: number) =>
    `      field${index}:\n        description: ${'Names the key of the Secret. '.repeat(4)}\n        type: string\n`;

  test('may be one document of nearly the size limit', () => {
    const text = `${object()}spec:\n${times(44_000, field)}`;

    expect(text.length / LIMITS.fileBytes).toBeGreaterThan(0.9);
    expect(whyTooComplex(text)).toBeUndefined();
  });

  test('may have any number of escapes, and of documents', () => {
    expect(whyTooComplex(`a: ${JSON.stringify('"\\\n'.repeat(600_000))}`)).toBeUndefined();
    expect(whyTooComplex(`---\n[${'1,'.repeat(100_000)}]\n`.repeat(3))).toBeUndefined();
  });

  test('is read to its end', async () => {
    const bundle = times(4, (at) => `---\n${object(`x${at % 3}`)}spec:\n${times(1500, field)}`);

    expect(await findings(bundle)).toContain('Data x0 is also defined at a.yaml:2');
  });
});

describe('a pasted character is named, with its line', () => {
  test.each([
    ['non-breaking space', 'first: a\nsecond:\u00A0b\nthird: c\n'],
    ['non-breaking space', 'first:\n\u00A0\u00A0second: b\n'],
    ['typographic space', 'first: a\nsecond:\u2003b\nthird: c\n'],
    ['invisible character', 'first: a\n\u200Bsecond: b\n'],
    ['curly quotes', 'first: a\n“second”: b\n'],
    ['full-width colon', 'first: a\nsecond：b\nthird: c\n'],
    ['merge conflict', 'first: a\n<<<<<<< HEAD\nsecond: b\n'],
    ['code fence', 'first: a\n```\n'],
  ])('%s in %j', async (hint, text) => {
    expect(await findings(text)).toMatch(new RegExp(`a.yaml:2: .*${hint}`));
    expect(await findings(text, 'kustomization.yaml')).toMatch(new RegExp(`yaml:2: .*${hint}`));
    expect(() => settings(text)).toThrow(new RegExp(`a.yaml:2: .*${hint}`));
    expect(() => contexts(text)).toThrow(new RegExp(`line 2: .*${hint}`));
  });

  test('but is allowed in prose', async () => {
    const prose = 'note: It costs 5\u00A0€ – or “nothing” at all\n';

    expect(await findings(object() + prose)).not.toContain('a.yaml');
    expect(contexts(`${prose}contexts: [{name: home}]`)).toEqual(['home']);
  });
});

describe('a kubeconfig', () => {
  test.each(['\n', '\r\n', '\r'])('may end its lines with %j', (end) => {
    expect(contexts(['kind: Config', 'contexts:', '- name: home', ''].join(end))).toEqual(['home']);
  });

  test('that is not YAML is refused with the line, which is not quoted', () => {
    const read = () => contexts('users:\n\ttoken: planted\n');

    expect(read).toThrow('line 2: Tabs are not allowed');
    expect(read).not.toThrow('planted');
  });
});
