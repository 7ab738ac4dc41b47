import { mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { GithubProvider } from '@cdktf/provider-github/lib/provider/index.js';
import { afterAll, expect, test } from '@jest/globals';
import { App, TerraformStack } from 'cdktf';
import { ControlPlaneRepo, GitOpsRepo, PromotionEnvironment } from '../../constructs/index.js';
import * as layout from '../../constructs/layout.js';
import { readFolder } from '../../constructs/templates.js';
import { writeModules } from '../../constructs/terraform/module-files.js';
import { withProviderOverrides } from '../../lib/services/terraform/provider-overrides.js';
import { declaredResources } from './declared-resources.js';

const root = mkdtempSync(join(tmpdir(), 'kalypso-modules-'));
afterAll(() => rmSync(root, { recursive: true }));
const MODULES = Object.values(readFolder('modules')).join('\n');

function ownStack(...environments: { name: string; allowDestroy?: boolean }[]) {
  const app = new App({ outdir: mkdtempSync(join(root, 'out-')), stackTraces: false });
  const stack = new TerraformStack(app, 'own');
  new GithubProvider(stack, 'github');
  const controlPlane = ControlPlaneRepo.fromAttributes(stack, 'cp', { owner: 'a', name: 'b' });
  const gitops = GitOpsRepo.fromAttributes(stack, 'gitops', { owner: 'a', name: 'c' });
  for (const props of environments)
    new PromotionEnvironment(stack, props.name, { ...props, controlPlane, gitops, first: false });
  return { app, stack };
}

test('the modules use the names and values that the runner looks for', () => {
  const { color, description } = layout.PROMOTED_LABEL_STYLE;
  const texts = [layout.SEED_BRANCH, 'kalypso/sample', color, description];
  for (const text of texts) expect(MODULES).toContain(`"${text}"`);
  const names = [layout.PROMOTION_SECRET, 'promoted', layout.NEXT_ENVIRONMENT];
  for (const name of names) expect(MODULES).toContain(`{ ${name} = `);
  const markers = [...MODULES.matchAll(/(KALYPSO_SEEDED_)\S+ = "(.*?)"/g)];
  expect(markers.map(([, prefix, value]) => [prefix, value])).toEqual(
    Array(3).fill([layout.seedingMarker(''), layout.SEEDING_MARKER_VALUE]),
  );
});

test.each(['main', 'sample', 'seed'])('the control plane gets all of its folder %s', (folder) => {
  const module = readFolder('modules/control-plane')['main.tf']!;
  const list = new RegExp(`^  ${folder} += (\\[[^]*?\\])`, 'm').exec(module)![1]!;
  expect(list.match(/(?<=")[^\s",]+(?=")/g)).toEqual(
    Object.keys(readFolder(`control-plane/${folder}`)),
  );
});

test.each(['gitops/main', 'gitops/seed', 'gitops/environment', 'control-plane/environment'])(
  'each file of %s is seeded',
  (folder) => {
    const named = [...MODULES.matchAll(new RegExp(`"(\\S+)" += "${folder}/\\1"`, 'g'))];
    expect(named.map(([, file]) => file)).toEqual(Object.keys(readFolder(folder)));
  },
);

test('a module call has no depends_on, which would put its probes off until apply', () => {
  const calls = MODULES.match(/^module "[^]*?^}/gm)!;
  expect(calls.length).toBeGreaterThan(20);
  expect(calls.filter((call) => call.includes('depends_on'))).toEqual([]);
});

test("allowDestroy on one construct leaves another's guards in place", () => {
  const { stack } = ownStack({ name: 'dev', allowDestroy: true }, { name: 'prod' });
  const branch = (name: string) =>
    declaredResources(stack).get(`module.${name}.module.gitops_branch.github_branch.this`);
  expect(branch('dev')).toContain('prevent_destroy = false');
  expect(branch('prod')).toContain('prevent_destroy = true');
});

test("synthesis writes beside someone else's stack the modules that it calls, and no other", () => {
  const { app } = ownStack({ name: 'dev' });
  app.synth();
  expect(readdirSync(join(app.outdir, 'stacks/own/modules')).sort()).toEqual([
    ...['environment', 'inventory', 'link', 'ownership', 'seeded-branch', 'seeded-files'],
    ...['stale-record-check', 'starting-point', 'variable'],
  ]);
});

test('writing modules again drops what is stale in them, and touches nothing else', () => {
  const folder = mkdtempSync(join(root, 'write-'));
  const write = (files: object) => writeModules(folder, new Map(Object.entries(files)));
  write({ 'modules/a/same.tf': 'same', 'modules/a/old.tf': 'old', 'modules/a/new.tf': 'old' });
  writeFileSync(join(folder, 'modules/theirs.tf'), 'Theirs');
  const written = () => statSync(join(folder, 'modules/a/same.tf'), { bigint: true }).mtimeNs;
  const before = written();
  write({ 'modules/a/same.tf': 'same', 'modules/a/new.tf': 'new' });

  const left = readdirSync(join(folder, 'modules'), { recursive: true }).sort();
  expect(left).toEqual(['a', 'a/new.tf', 'a/same.tf', 'theirs.tf']);
  expect(readFileSync(join(folder, 'modules/a/new.tf'), 'utf8')).toBe('new');
  expect(written()).toBe(before);
});

test.each([
  ['5.45.0', 'provider6_override.tf.example'],
  ['6.13.0', 'provider6_override.tf'],
])('with GitHub provider %s, the runner writes %s', (version, name) => {
  const folder = mkdtempSync(join(root, 'lock-'));
  const lock = `provider "registry.opentofu.org/integrations/github" {\n  version     = "${version}"\n}\n`;
  writeFileSync(join(folder, '.terraform.lock.hcl'), lock);
  const files = Object.entries(readFolder('modules/reviewed-environment'));
  const written = withProviderOverrides(
    new Map(files.map(([file, text]) => [`m/${file}`, text])),
    folder,
  );
  expect(written.get(`m/${name}`)).toMatch(/ignore_changes = .*prevent_self_review/);
});
