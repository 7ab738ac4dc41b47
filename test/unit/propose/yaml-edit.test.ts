import { expect, test } from '@jest/globals';
import { parseAllDocuments } from 'yaml';
import { editObject } from '../../../lib/fleet/proposals/yaml-edit.js';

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
