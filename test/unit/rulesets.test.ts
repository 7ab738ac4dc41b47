import { expect, test } from '@jest/globals';
import { stoppingRules } from '../../lib/bootstrap/preflight/github/rules.js';
import { plannedWrites } from '../../lib/bootstrap/preflight/github/writes.js';

const SEEDING = { branch: 'dev', isNew: true, files: ['.github/workflows/ci.yaml', 'README.md'] };

// prettier-ignore
test.each([
  ['required_signatures', {}, true],
  ['workflows', {}, true],
  ['deletion', {}, false],
  ['required_linear_history', {}, false],
  ['commit_message_pattern', { operator: 'regex', pattern: '^JIRA-\\d+' }, true],
  ['commit_message_pattern', { operator: 'contains', pattern: 'WIP', negate: true }, false],
  ['commit_message_pattern', { operator: 'contains', pattern: '[skip ci]', negate: true }, true],
  ['branch_name_pattern', { operator: 'starts_with', pattern: 'feature/' }, true],
  ['file_path_restriction', { restricted_file_paths: ['.github/workflows/**/*'] }, true],
  ['file_path_restriction', { restricted_file_paths: ['secrets/**/*'] }, false],
  ['file_extension_restriction', { restricted_file_extensions: ['*.md'] }, true],
  ['max_file_path_length', { max_file_path_length: 10 }, true],
  ['max_file_path_length', { max_file_path_length: 255 }, false],
])('the rule %s with %j stops seeding: %s', (type, parameters, stops) => {
  expect(stoppingRules([{ type, parameters }], SEEDING)).toHaveLength(Number(stops));
});

test('a branch that gets no commit is stopped only by the rules for new branches', () => {
  const rules = [{ type: 'pull_request' }, { type: 'creation' }];
  expect(stoppingRules(rules, { ...SEEDING, files: [] })).toEqual([{ type: 'creation' }]);
});

test.each([
  [{ package: './tool.tgz' }, [], [['.github/workflows/kalypso-preview.yaml']]],
  [{ package: './tool.tgz' }, [{ key: 'KALYPSO_PACKAGE' }], []],
  [{}, [], []],
])('with ci %j and the state %j, a seeded main gets %j', (ci, more, files) => {
  const state = { addresses: [{ purpose: 'marker', role: 'controlPlane' }, ...more] };
  const writes = plannedWrites(
    { state, config: { ci } } as any,
    'controlPlane',
    { kind: 'ours' } as any,
    [],
  );
  expect(writes.map((write) => write.files)).toEqual(files);
});
