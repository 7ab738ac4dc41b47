import { expect, test } from '@jest/globals';
import { explainFailure, isTransient, TerraformFailure } from '../../lib/terraform/diagnostics.js';
import type { Diagnostic } from '../../lib/terraform/events.js';

const DROPPED: Diagnostic = {
  severity: 'error',
  summary: 'error creating GitHub branch reference acme/platform (refs/heads/stage): Post: EOF',
  address: 'module.environment_stage.module.control_plane_branch.github_branch.this["stage"]',
};

const invalidIndex = (code: string): Diagnostic => ({
  severity: 'error',
  summary: 'Invalid index',
  detail: 'The given key does not identify an element in this collection value.',
  snippet: { code },
});
const POSTCONDITION = invalidIndex('"condition": "${self.sha == self.source_sha}",');

const problemsOf = (...diagnostics: Diagnostic[]) =>
  explainFailure(new TerraformFailure(diagnostics), String).problems;

test('the postcondition of a failed create neither adds an error nor prevents a retry', () => {
  const problems = problemsOf(DROPPED, POSTCONDITION);
  expect(problems).toMatchObject([{ code: 'NETWORK_FAILED' }]);
  expect(problems.every(isTransient)).toBe(true);
});

test('a postcondition that fails by itself is told', () => {
  expect(problemsOf(POSTCONDITION)).toMatchObject([{ code: 'TERRAFORM_FAILED' }]);
});

test('another invalid index is told beside a failed create', () => {
  expect(problemsOf(DROPPED, invalidIndex('local.content[each.key]'))).toMatchObject([
    { code: 'NETWORK_FAILED' },
    { code: 'TERRAFORM_FAILED' },
  ]);
});
