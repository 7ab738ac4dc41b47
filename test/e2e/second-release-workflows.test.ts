/** An upgrade's pull requests are merged one by one, and any of its files may have a conflict. */
import { expect, test } from '@jest/globals';
import { execaSync } from 'execa';
import { promotionOf, TRACKING_FILE } from '../lab/chain.js';
import { eventually } from '../lab/eventually.js';
import { PROJECT } from '../lab/tools.js';
import { FIRST_RELEASE, SECOND_RELEASE, withFirstRelease } from './first-release.js';
import { gatedChain } from './gated-chain.js';
import { IS_THOROUGH, sharedLab } from './support.js';

const WORKFLOWS = {
  cd: 'control-plane/main/.github/workflows/cd.yaml',
  outcome: 'control-plane/main/.github/workflows/check-promote.yaml',
  gate: 'gitops/main/.github/workflows/health-gate.yaml',
  branch: 'gitops/environment/.github/workflows/check-promote.yaml',
};
type Name = keyof typeof WORKFLOWS;
const NAMES = Object.keys(WORKFLOWS) as Name[];

const subsets = NAMES.reduce<Name[][]>(
  (all, name) => all.flatMap((some) => [some, [...some, name]]),
  [[]],
).slice(1, -1);
const mixes: [string, Name[]][] = IS_THOROUGH
  ? [FIRST_RELEASE, SECOND_RELEASE].flatMap((release) =>
      subsets.map((names): [string, Name[]] => [release, names]),
    )
  : [
      ...NAMES.map((name): [string, Name[]] => [SECOND_RELEASE, [name]]),
      [FIRST_RELEASE, ['cd', 'outcome']],
      [FIRST_RELEASE, ['gate', 'branch']],
    ];

function sourceAt(release: string, file: string): string | null {
  const shown = execaSync({ cwd: PROJECT, reject: false })`git show ${release}:templates/${file}`;
  return shown.failed ? null : shown.stdout;
}

withFirstRelease('a mix of workflows', () => {
  const lab = sharedLab();
  let owners = 0;

  test.each(mixes)("with %s's %j promotes an early merge", async (release, names) => {
    const older = names.map((name) => [WORKFLOWS[name], sourceAt(release, WORKFLOWS[name])]);
    const chain = await gatedChain(lab, `mix-${++owners}`, Object.fromEntries(older));
    await lab.setRepository({ name: chain.controlPlane, variables: { SYNC_WAIT_SECONDS: '0' } });
    await chain.register('east1');
    const commit = await chain.push({ 'NOTES.md': 'A change' });
    await chain.promote(commit);
    await lab.workflowRuns();

    const isRequested = !names.includes('cd');
    const { early, stamp } = promotionOf(commit, 'dev', 1);
    const files = isRequested ? early : { [TRACKING_FILE]: commit };
    await chain.report('east1', await chain.mergeFiles(files, ['promoted']));
    if (isRequested) await chain.report('east1', await chain.mergeFiles(stamp, []));

    await eventually(async () => expect(await chain.pin('stage')).toBe(commit));
    await lab.workflowRuns();
    // The second release's gate knows no stamp, and says "Healthy" without one. `status` warns of that.
    const maySayHealthy = isRequested || (release === SECOND_RELEASE && names.includes('gate'));
    expect(await chain.shown(commit)).toMatch(maySayHealthy ? /^success/ : /^success: (?!Healthy)/);
  });

  test("an older branch's workflow still leads from a configuration fix to the gate", async () => {
    const older = { [WORKFLOWS.branch]: sourceAt(SECOND_RELEASE, WORKFLOWS.branch) };
    const chain = await gatedChain(lab, 'mended', older);
    await chain.register('east1');
    const { commit, merged } = await chain.deliver();
    await chain.report('east1', merged, 'failure', 'build failed');
    expect(await chain.promotions(commit)).toBe(0);
    await chain.report('east1', await chain.mergeFiles({ 'default/config.yaml': '' }, []));
    expect(await chain.promotions(commit)).toBe(1);
  });
});
