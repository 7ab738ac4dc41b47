import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from '@jest/globals';
import { stringify } from 'yaml';
import { renderManual } from '../../lib/fleet/manual/manual.js';
import { referenceTables } from '../../lib/fleet/manual/reference.js';
import { loadConfig } from '../../lib/config/load.js';
import { SETTING_PATHS } from '../../lib/config/schema.js';

const cwd = mkdtempSync(join(tmpdir(), 'kalypso-manual-'));
afterAll(() => rmSync(cwd, { recursive: true }));

const REPOSITORIES = {
  controlPlane: { owner: 'acme', name: 'plane' },
  gitops: { owner: 'acme', name: 'gitops' },
};
const ON_CONTEXT = { cluster: { kubeContext: 'kind' }, repositories: { create: true } };
const member = (name: string, cluster: object = { kubeContext: name }) => ({
  members: [{ name, environments: ['dev'], ...cluster }],
});

function manualOf(settings: object = {}): string {
  writeFileSync(join(cwd, 'kalypso.yaml'), stringify({ ...ON_CONTEXT, ...settings }));
  return renderManual(loadConfig({ env: {}, cwd }), REPOSITORIES, 'kalypso-bootstrap');
}

const headings = (page: string) => page.match(/^## .*/gm)!;
const codes = (text: string) => [...text.matchAll(/^\| `([A-Z_]+)` /gm)].map(([, code]) => code!);
const azureCodes = (text: string) => codes(text).filter((code) => /^(AZURE|QUOTA)_/.test(code));

test('tasks come first, and the reference last', () => {
  expect(headings(manualOf())).toEqual([
    '## Everyday tasks',
    '## A first workload in ten minutes',
    '## Rotating tokens',
    '## Guarding and moving the state',
    '## Tearing down',
    '## The parts of this installation',
    '## Setting up another installation',
    '## Troubleshooting',
    '## Every option',
  ]);
});

test("without Azure, no task names it and Azure's errors are left out", () => {
  const manual = manualOf();
  expect(manual.split('## Setting up another')[0]).not.toMatch(/Azure|AKS|\baz /);
  expect(azureCodes(manual)).toEqual([]);
  expect(codes(manual)).toContain('GITHUB_TOKEN_INVALID');
});

test.each([
  ['a brought AKS cluster', { cluster: { name: 'shared', resourceGroup: 'platform' } }],
  ['a member on AKS', member('east1', { aks: { name: 'east1', resourceGroup: 'fleet' } })],
])('%s has the errors of signing in, and not those of creating a cluster', (_title, settings) => {
  expect(azureCodes(manualOf(settings)).sort()).toEqual([
    'AZURE_DENIED',
    'AZURE_LOGIN_FAILED',
    'AZURE_SUBSCRIPTION_UNUSABLE',
  ]);
});

test('a created cluster with a brought repository has every code', () => {
  const { errors, warnings } = referenceTables();
  const repositories = { create: true, gitops: 'acme/gitops' };
  expect(codes(manualOf({ cluster: { create: true }, repositories }))).toEqual(
    codes(`${errors}\n${warnings}`),
  );
  expect(codes(manualOf())).not.toContain('REPOSITORY_EMPTY');
});

test("the first workload's steps stay while they are followed, and go once there is a fleet", () => {
  expect(manualOf(member('first'))).toContain('## A first workload');
  expect(manualOf(member('east1'))).not.toContain('## A first workload');
});

test('detaching is a task only where there is a member', () => {
  expect(manualOf()).not.toContain('member remove NAME');
  expect(manualOf(member('east1'))).toContain('member remove NAME');
});

test('unlocking is a task only with a remote backend', () => {
  expect(manualOf()).not.toContain('unlock ID');
  expect(manualOf({ state: { backend: 'pg' } })).toContain('unlock ID');
});

test('every manual has the prerequisites, the three scenarios and every setting', () => {
  const manual = manualOf();
  expect(manual).toMatch(/You need Node\.js/);
  expect(manual).toMatch(/# Everything new.*# Your own cluster.*# Your own repositories/s);
  expect(SETTING_PATHS.filter((path) => !manual.includes(`| \`${path}\` |`))).toEqual([]);
});
