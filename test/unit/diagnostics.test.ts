import { expect, test } from '@jest/globals';
import { SuggestedCommands } from '../../lib/base/command-line.js';
import {
  explainFailure,
  isTransient,
  TerraformFailure,
} from '../../lib/services/terraform/diagnostics.js';
import type { Diagnostic } from '../../lib/services/terraform/events.js';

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
  explainFailure(new TerraformFailure(diagnostics, SuggestedCommands.after(['up'], {}))).problems;

test('the postcondition of a failed create neither adds an error nor prevents a retry', () => {
  const problems = problemsOf(DROPPED, POSTCONDITION);
  expect(problems).toMatchObject([{ code: 'NETWORK_FAILED' }]);
  expect(problems.every((problem) => isTransient(problem, false))).toBe(true);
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

const CLUSTER = 'azurerm_kubernetes_cluster.cluster';
const FILE = 'module.gitops_contents.module.main.github_repository_file.this["README.md"]';
const problemOf = (address: string, summary: string) =>
  problemsOf({ severity: 'error', summary, address })[0]!;

// prettier-ignore
test.each([
  [CLUSTER, 'Code="AKSCapacityHeavyUsage"', 'AZURE_NO_CAPACITY', 'Wait'],
  [CLUSTER, 'The VM size of Standard_DS2_v2 is not allowed in your subscription', 'AZURE_NO_CAPACITY', '--node-size'],
  [CLUSTER, 'Code="OverconstrainedAllocationRequest"', 'AZURE_NO_CAPACITY', '--node-size'],
  [CLUSTER, 'unexpected status 403 with error: RequestDisallowedByAzure', 'AZURE_DENIED', '--location'],
  [CLUSTER, 'QuotaExceeded: ManagedClusterCountExceedsQuotaLimit', 'AZURE_QUOTA_EXCEEDED', 'Delete an AKS cluster'],
  [FILE, 'PUT https://host/repos/a/b/contents/c: 409 Repository rule violations found', 'GITHUB_CONFLICT', 'bypass'],
  [FILE, 'PUT https://host/repos/a/b/contents/c: 403 Repository was archived so is read-only.', 'GITHUB_DENIED', 'Unarchive'],
  [FILE, 'GET https://host/repos/a/b: 403 Resource protected by organization SAML enforcement.', 'GITHUB_DENIED', 'Configure SSO'],
  [FILE, 'PUT https://host/repos/a/b/environments/prod: 422 Please ensure the billing plan supports it', 'GITHUB_DENIED', 'reviewers'],
  [FILE, 'PUT https://host/repos/a/b/environments/prod: 404 Not Found', 'GITHUB_NOT_FOUND', 'github.environments'],
  ['data.github_rest_api.branch', 'Plugin did not respond', 'NETWORK_FAILED', 'crashed'],
  ['helm_release.flux', 'fork/exec terraform-provider-helm: text file busy', 'PROVIDERS_UNAVAILABLE', 'other Terraform runs'],
])('%s failing with %s is %s', (address, text, code, words) => {
  const { remedy, ...problem } = problemOf(address, text);
  expect(problem).toMatchObject({ code, message: expect.stringContaining(text) });
  expect(remedy).toContain(words);
  expect(/network/.test(remedy!)).toBe(code === 'NETWORK_FAILED');
});

test.each([
  ['422 A previous repository operation is still in progress.', true, true],
  ['Plugin did not respond', true, true],
  ['GET https://host/repos/a/b/git/ref/heads/dev: 404 Not Found', false, true],
  ['PUT https://host/repos/a/b/contents/c: 409 is at 1a but expected 2b', false, true],
  ['PUT https://host/repos/a/b/contents/c: 409 Repository rule violations found', false, false],
  ['PUT https://host/repos/a/b/contents/c: 403 Forbidden', false, false],
])('whether %s is retried, before and after a write', (text, before, after) => {
  const problem = problemOf(FILE, text);
  expect([isTransient(problem, false), isTransient(problem, true)]).toEqual([before, after]);
});

test("the Helm provider's complaint about a release that it has mended is retried", () => {
  const [problem] = problemsOf({
    severity: 'error',
    summary: 'Provider produced inconsistent result after apply',
    detail:
      'When applying changes to helm_release.member_flux, provider "helm" produced an unexpected new value: .metadata.revision: was cty.NumberIntVal(1), but now cty.NumberIntVal(2).',
  });
  expect(isTransient(problem!, false)).toBe(true);
});

test('a read that missed its own write is retried, although Terraform gives it no address', () => {
  const [problem] = problemsOf({
    severity: 'error',
    summary: 'Provider produced inconsistent result after apply',
    detail: `When applying changes to ${FILE}, provider "github" produced an unexpected new value: Root object was present, but now absent.`,
  });
  expect(isTransient(problem!, true)).toBe(true);
});
