import { expect, test } from '@jest/globals';
import { parseAllDocuments } from 'yaml';
import {
  editObject,
  holdsNoObject,
  withoutObject,
} from '../../../lib/fleet/proposals/yaml-edit.js';

const BASE = { kind: 'BaseRepo', name: 'main' };
const FILE = `# Ours.
kind: Other
metadata: { name: main }
spec: { commit: abc }
---
kind: BaseRepo
metadata:
    name: main   # keep
spec:
    commit: abc # pinned
    list:
    - one
`;

test.each<[string, (text: string) => string]>([
  ['plain', (text) => text],
  ['CRLF', (text) => text.replaceAll('\n', '\r\n')],
  ['a byte-order mark', (text) => `\uFEFF${text}`],
  ['quotes', (text) => text.replace(/commit: (\w+) #/, 'commit: "$1" #')],
])('an edit changes only its own lines in a file with %s', (_, saved) => {
  const edit = (path: string, change: any) =>
    editObject(saved(FILE), BASE, path.split('.'), change);

  expect(edit('spec.commit', { set: 'def' })).toBe(saved(FILE.replace('abc #', 'def #')));
  expect(edit('spec.list', { append: 'two' })).toBe(saved(`${FILE}    - two\n`));
  expect(edit('metadata.labels.type', { set: 'edge' })).toBe(
    saved(FILE.replace('# keep\n', '# keep\n    labels:\n      type: edge\n')),
  );
});

test('a key is added at the top level of a file that starts with a byte-order mark', () => {
  const text = '\uFEFFkind:   Kustomization\r\n';
  expect(editObject(text, {}, ['resources'], { append: 'a.yaml' })).toBe(
    `${text}resources:\r\n  - a.yaml\r\n`,
  );
});

test.each(['no', '1e5', '007', 'a: b', '#x', '*x'])('the value %s stays text', (value) => {
  const edited = editObject(FILE, BASE, ['spec', 'commit'], { set: value })!;
  const [, document] = parseAllDocuments(edited, { version: '1.1' });
  expect(document!.toJS().spec.commit).toBe(value);
});

test('a value that another field shares is not edited', () => {
  const shared = FILE.replace('abc #', '&pin abc #').replace('- one', '- *pin');
  expect(editObject(shared, BASE, ['spec', 'commit'], { set: 'def' })).toBeUndefined();
});

test('a field or a list item is removed with its line, and from a flow collection too', () => {
  const remove = (text: string, ...path: (string | number)[]) =>
    editObject(text, BASE, path, 'remove');

  expect(remove(FILE, 'spec', 'commit')).toBe(FILE.replace('    commit: abc # pinned\n', ''));
  expect(remove(`${FILE}    - two\n`, 'spec', 'list', 0)).toBe(FILE.replace('one', 'two'));
  expect(remove(FILE, 'spec', 'absent')).toBe(FILE);
  const inFlow = remove(FILE.replace('\n    - one', ' [one, two]'), 'spec', 'list', 1)!;
  expect(parseAllDocuments(inFlow)[1]!.toJS().spec).toEqual({ commit: 'abc', list: ['one'] });
});

test.each(['\n', '\r\n'])('an object is deleted, and its neighbours stay as they are', (end) => {
  const saved = (text: string) => text.replaceAll('\n', end);
  const [first, second] = FILE.split(/(?=---)/).map(saved);
  const last = saved('---\nkind: Last # here\nmetadata: { name: last }\n');

  expect(withoutObject(first! + second! + last, BASE)).toBe(first + last);
  const rest = withoutObject(first! + second!, { kind: 'Other', name: 'main' })!;
  expect(rest).toBe(saved('# Ours.\n') + second);
  expect([rest, withoutObject(rest, BASE)!].map(holdsNoObject)).toEqual([false, true]);
});
