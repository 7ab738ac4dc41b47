/** What a preview says of the pods that a change of configuration reaches. */
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { previewText } from '../../../lib/scheduler/text/preview.js';
import { edited, type Edits, SEEDED } from '../structure-fixture.js';
import { configMap, type Files, object, policy, writeFiles } from './plane.js';
import { located, previewIn, scratchFolders } from './support.js';

const scratch = scratchFolders();
const json = JSON.stringify;
const [FIRST, SECOND] = ['1'.repeat(40), '2'.repeat(40)];
const target = (workload: string, commit: string) => ({
  [`main/workloads/${workload}.yaml`]: json(
    object(
      'DeploymentTarget',
      `${workload}-dev`,
      { environment: 'dev', manifests: { repo: `https://github.com/acme/${workload}`, commit } },
      { workload, workspace: 'retail' },
    ),
  ),
});
const values = (data: Record<string, string>) => ({
  'dev/configs/till.yaml': json(configMap('till', data, { workload: 'till' })),
});
const RUNNING = edited(SEEDED, {
  'main/workloads/sample.yaml': null,
  'dev/scheduling-policies/sample.yaml': json(policy('all')),
  ...target('till', FIRST),
  ...target('shop', FIRST),
  ...values({ DB_HOST: 'db' }),
});
const variable = (key: string, more = {}) => ({
  containers: [
    { env: [{ valueFrom: { configMapKeyRef: { name: 'platform-config', key, ...more } } }] },
  ],
});

/** Previews `edits` against the GitOps branch that `base` has rendered. `pod` is till's. */
async function change(edits: Edits, pod?: object, base = RUNNING) {
  const { files } = (await previewIn(scratch(), base as Files)).environments[0]!;
  const gitops = Object.fromEntries(files.map(({ path, content }) => [path, content!]));
  const cwd = scratch();
  const web = { apiVersion: 'v1', kind: 'Pod', metadata: { name: 'web' }, spec: pod };
  // Without a pod, the folder holds what Flux cannot apply.
  writeFiles(join(cwd, 'till'), { 'web.yaml': pod ? json(web) : 'a: b' });
  const source = ['acme/gitops=gitops', 'acme/till=till'];
  const result = await previewIn(cwd, edited(base, edits) as Files, { source }, gitops);
  return { ...result, findings: result.findings.filter(({ rule }) => rule !== 'source-unused') };
}

const RENAMED = values({ DATABASE_HOST: 'db' });
const items = { name: 'platform-config', items: [{ key: 'DB_HOST', path: 'a' }] };
// prettier-ignore
test.each<[string, Edits, object | undefined, string?]>([
  ['a key that a variable needs', RENAMED, variable('DB_HOST'), 'without DB_HOST in platform-config, which this change takes away'],
  ['a key that a volume needs', RENAMED, { volumes: [{ configMap: items }] }, 'without DB_HOST'],
  ['a key that a projected volume needs', RENAMED, { volumes: [{ projected: { sources: [{ configMap: items }] } }] }, 'without DB_HOST'],
  ['a key that a label no longer lets through', { 'dev/configs/till.yaml': ['"workload":"till"', '"workload":"shop"'] }, variable('DB_HOST'), 'without DB_HOST'],
  ['a key that a release needs', target('till', SECOND), variable('QUEUE'), 'without QUEUE in platform-config, which they would not get'],
  ['a key of manifests that cannot be read', RENAMED, undefined, 'takes DB_HOST away from till-dev on default in dev'],
  ['an optional key', RENAMED, variable('DB_HOST', { optional: true }), undefined],
  ['a key that no pod names', RENAMED, variable('GREETING'), undefined],
])('%s', async (_name, edits, pod, words) => {
  const { findings } = await change(edits, pod);
  const expected = words ? ['warning config-key-missing main:workloads/till.yaml:1'] : [];
  expect(located(findings)).toEqual(expected);
  expect(findings.map(({ message }) => message).join()).toContain(words ?? '');
});

test('a changed value restarts the pods that it reaches, and no others', async () => {
  const result = await change(values({ DB_HOST: 'other' }));
  expect(result.environments[0]!.reconfigured).toEqual([
    { target: 'till-dev', clusterType: 'default', restartsPods: true },
  ]);
  expect(previewText(result)).toContain('The pods of till-dev restart on the default clusters');
});

test('a release is no change of configuration', async () => {
  const { environments } = await change(target('till', SECOND), {});
  expect(environments[0]!.reconfigured).toEqual([]);
});

test('under a template that patches no pod, the pods keep their values', async () => {
  const base = edited(RUNNING, {
    'dev/cluster-types/default.yaml': ['reconciler: flux', 'reconciler: argocd'],
  });
  expect(previewText(await change(values({ DB_HOST: 'other' }), {}, base))).toMatch(
    /The configuration of till-dev changes[^.]*restarts no pod/,
  );
});
