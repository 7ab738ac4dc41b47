/** What cd.yaml and the scheduler write for a promotion is no business of a preview. */
import { expect, test } from '@jest/globals';
import { python, withPython } from '../gate/script.js';
import { edited, type Edits, PIN, SEEDED, under } from '../structure-fixture.js';
import { clusterType, type Files } from './plane.js';
import { located, previewIn, scratchFolders } from './support.js';

const scratch = scratchFolders();
const NO_WORKLOADS = { 'main/workloads/sample.yaml': null, 'dev/scheduling-policies/': null };
const run = (edits: Edits, gitops?: Files) =>
  previewIn(scratch(), edited(SEEDED, { ...NO_WORKLOADS, ...edits }) as Files, {}, gitops);

withPython("cd.yaml's own files", () => {
  test('give no finding, and leave nothing unknown', async () => {
    const program = `import json, stamp
promotion = stamp.Promotion("1-1", "${PIN}", "dev", "prod", "dev.yaml prod.yaml")
print(json.dumps(stamp.promotion_files(promotion, [])))`;
    const result = await run(under('dev', JSON.parse(python(['-c', program], {}))));
    expect([result.findings, result.environments[0]!.verdict]).toEqual([[], 'ready']);
  });
});

test('the folder of the stamp is no change, stopped workload or stale file', async () => {
  const names = ['requested', 'rendered'].flatMap((one) => [
    `${one}/reconciler.yaml`,
    `${one}/namespace.yaml`,
  ]);
  const gitops = Object.fromEntries(
    [...names, 'README.md'].map((name) => [`kalypso-promotion/${name}`, '# text\n']),
  );
  expect(JSON.stringify(await run({}, gitops))).not.toContain('kalypso-promotion');
});

test('no cluster type may have its name', async () => {
  const templates = { reconciler: 'flux', namespaceService: 'namespace' };
  const added = JSON.stringify(clusterType('kalypso-promotion', {}, templates));
  expect(located((await run({ 'dev/new.yaml': added })).findings)).toEqual([
    'error cluster-type-name dev:new.yaml:1',
  ]);
});
