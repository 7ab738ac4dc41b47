import { expect, test } from '@jest/globals';
import { previewText } from '../../../lib/scheduler/text/preview.js';
import { edited, type Edits, environment, SEEDED } from '../structure-fixture.js';
import { type Files, object, policy, template } from './plane.js';
import { located, previewIn, scratchFolders } from './support.js';

const COMMIT = '0123456789abcdef0123456789abcdef01234567';
const SHOP = 'main/workloads/shop.yaml';
const scratch = scratchFolders();
const json = JSON.stringify;

const targets = (manifests: object, workload = 'shop') =>
  ['dev', 'prod']
    .map((name) =>
      object(
        'DeploymentTarget',
        `shop-${name}`,
        {
          environment: name,
          manifests: { repo: 'https://github.com/acme/shop', branch: 'main', ...manifests },
        },
        { workload, workspace: 'retail' },
      ),
    )
    .map((one) => json(one))
    .join('\n---\n');
const reconciler = (text: string) => ({
  'main/templates/flux.yaml': json(template('flux', [`${text}\n`])),
});
const REPO = 'repo: {{ .Manifests.repo }}';
const FOLLOWS = reconciler(`${REPO}\nbranch: {{ index .Manifests "branch" | default "main" }}`);
const PINS = reconciler(`${REPO}\nat: {{ index .Manifests "commit" | default .Manifests.branch }}`);
const placing = json(policy('shop', { matchLabels: { workload: 'shop' } }));
const BASE = edited(SEEDED, {
  ...environment('prod'),
  'dev/scheduling-policies/sample.yaml': placing,
  'prod/scheduling-policies/sample.yaml': placing,
  'kalypso/sample/workload/sample.yaml': json(object('Workload', 'sample', {})),
});
const run = (edits: Edits, options = {}) =>
  previewIn(scratch(), edited(BASE, edits) as Files, options);
const inBoth = (finding: string) =>
  [1, 3].map((line) => `${finding} main:workloads/shop.yaml:${line}`);

// prettier-ignore
test.each<[string, Edits, string[], string]>([
  ['pinned targets, idle in the other environment', { ...PINS, [SHOP]: targets({ commit: COMMIT }) }, [], ''],
  ["a value that is the template's default", { ...FOLLOWS, [SHOP]: targets({}) }, [], ''],
  ['a commit of which a template uses a part', { ...reconciler(`${REPO}\ntag: v{{ trunc 7 .Manifests.commit }}`), [SHOP]: targets({ commit: COMMIT }) }, [], ''],
  ['a key that only switches something on', { ...reconciler(`${REPO}\nb: {{ .Manifests.branch }}{{ if .Manifests.wait }}\nwait: true{{ end }}`), [SHOP]: targets({ wait: 'a' }) }, [], ''],
  ['a commit under an older template', { ...FOLLOWS, [SHOP]: targets({ commit: COMMIT }) }, inBoth('error manifests-key-ignored'), 'kalypso-bootstrap upgrade'],
  ['a commit that a template only mentions', { ...reconciler(`{{ $_ := .Manifests.commit }}${REPO}\nb: {{ .Manifests.branch }}`), [SHOP]: targets({ commit: COMMIT }) }, inBoth('error manifests-key-ignored'), 'every push to main'],
  ['a tag under the seeded template', { [SHOP]: targets({ tag: 'v1' }) }, inBoth('warning manifests-key-ignored'), 'ignore manifests.tag'],
  ['a version that only one environment has', { ...PINS, [SHOP]: targets({ commit: COMMIT }).replace(COMMIT, 'f'.repeat(40)) }, ['error versions-differ main:workloads/shop.yaml:3'], 'dev has fffffff; prod has 0123456'],
  ['another version of another branch', { ...PINS, [SHOP]: targets({ commit: COMMIT }).replace(COMMIT, 'f'.repeat(40)).replace('"main"', '"next"') }, [], ''],
  ['a short commit', { ...PINS, [SHOP]: targets({ commit: 'abc1234' }) }, inBoth('error commit-invalid'), '"abc1234"'],
  ["a tag as the commit of a Workload's target", { ...PINS, [SHOP]: targets({ commit: COMMIT }), 'kalypso/sample/workload/sample.yaml': json(object('Workload', 'shop2', { deploymentTargets: [{ name: 'a', environment: 'dev', manifests: { commit: 'v1' } }] })) }, ['error commit-invalid kalypso/sample:workload/sample.yaml:1', 'warning target-unscheduled kalypso/sample:workload/sample.yaml:1'], 'The target a of Workload shop2'],
  ['a Workload of the same name', { ...PINS, [SHOP]: targets({ commit: COMMIT }), 'kalypso/sample/workload/sample.yaml': json(object('Workload', 'shop', {})) }, ['error target-duplicate main:workloads/shop.yaml:1'], 'the scheduler deletes it'],
])('%s', async (_name, edits, expected, words) => {
  const { findings } = await run(edits);
  expect(located(findings)).toEqual(expected);
  expect(findings.map(({ message, fix }) => `${message} ${fix}`).join('\n')).toContain(words);
});

test('--workload says at which commit a target is pinned, or that it follows a branch', async () => {
  const options = { env: 'dev', workload: 'shop' };
  const pinned = await run({ ...PINS, [SHOP]: targets({ commit: COMMIT }) }, options);
  expect(pinned.environments[0]!.workload).toMatchObject({
    versions: [
      { target: 'shop-dev', repository: 'acme/shop', branch: 'main', path: '.', commit: COMMIT },
    ],
    placements: [{ target: 'shop-dev', policy: 'shop' }],
    otherEnvironments: ['prod'],
  });
  expect(previewText(pinned)).toContain('shop-dev is pinned to . of acme/shop at');
  expect(previewText(await run({ ...PINS, [SHOP]: targets({}) }, options))).toContain(
    'shop-dev follows . of acme/shop on main, with no promotion.',
  );
});
