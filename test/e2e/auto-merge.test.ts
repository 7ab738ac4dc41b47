/** The summary, autoMerge and soakMinutes in the seeded workflows. The test plays the scheduler. */
import { expect, test } from '@jest/globals';
import { gateVariable, type GateOptions } from '../../constructs/promotion-layout.js';
import { promotionOf } from '../lab/chain.js';
import { eventually } from '../lab/eventually.js';
import { gatedChain } from './gated-chain.js';
import { IS_THOROUGH, sharedLab } from './support.js';

const thorough = IS_THOROUGH ? test : test.skip;
const lab = sharedLab();
let owners = 0;

const shop = (commit: string) => ({
  'default/shop-dev/namespace.yaml': JSON.stringify({
    apiVersion: 'v1',
    kind: 'Namespace',
    metadata: {
      name: 'dev-default-shop-dev',
      labels: { workload: 'shop', 'pod-security.kubernetes.io/enforce': 'baseline' },
    },
  }),
  'default/shop-dev/reconciler.yaml': JSON.stringify({
    apiVersion: 'source.toolkit.fluxcd.io/v1',
    kind: 'GitRepository',
    metadata: { name: 'dev-default-shop-dev-1', namespace: 'flux-system' },
    spec: { url: 'https://github.com/acme/shop', ref: { commit: commit.repeat(40) } },
  }),
});

async function chainWith(options: GateOptions) {
  const chain = await gatedChain(lab, `team-${++owners}`);
  const { gitops, github } = chain;
  const variable = gateVariable('dev', options);
  if (variable)
    await lab.setRepository({ name: gitops, variables: { [variable.name]: variable.value } });
  await chain.register('east1');
  lab.enableWorkflows({ onPullRequest: true });
  let count = 0;

  async function propose(files: Record<string, string | null>, labels: string[] = []) {
    const head = `deployment/own-${++count}`;
    const author = { name: 'Kalypso Scheduler', email: 'kalypso.scheduler@email.com' };
    const { object } = await github('GET', `${gitops}/git/ref/heads/dev`);
    const entries = Object.entries(files).map(([path, content]) => ({
      ...{ path, mode: '100644', type: 'blob' },
      ...(content === null ? { sha: null } : { content }),
    }));
    const tree = await github('POST', `${gitops}/git/trees`, {
      base_tree: object.sha,
      tree: entries,
    });
    const commit = { message: 'Render', tree: tree.sha, parents: [object.sha], author };
    const { sha } = await github('POST', `${gitops}/git/commits`, commit);
    await github('POST', `${gitops}/git/refs`, { ref: `refs/heads/${head}`, sha });
    const opened = { title: 'Update', body: 'This PR updates the manifests', head, base: 'dev' };
    const { number } = await github('POST', `${gitops}/pulls`, opened);
    await github('POST', `${gitops}/issues/${number}/labels`, { labels });
    const read = () => github('GET', `${gitops}/pulls/${number}`);
    return {
      read,
      status: async () => (await github('GET', `${gitops}/commits/${sha}/statuses`))[0],
      merged: (): Promise<string> =>
        eventually(async () => {
          const { merge_commit_sha: merged } = await read();
          expect(merged).not.toBeNull();
          return merged;
        }),
    };
  }

  async function promote(files: Record<string, string | null>) {
    const commit = await chain.push({ 'NOTES.md': `Change ${++count}` });
    const { early, stamp } = promotionOf(commit, 'dev', count);
    return { commit, ...(await propose({ ...early, ...stamp, ...files }, ['promoted'])) };
  }
  return { ...chain, propose, promote };
}

test('a release is summarized and merged, and goes on once it is healthy', async () => {
  const chain = await chainWith({ autoMerge: true });
  const release = await chain.promote(shop('a'));
  const merged = await release.merged();
  expect((await release.read()).body).toContain('`shop`: starts on `default` at `aaaaaaa`');
  expect(await chain.pin('stage')).not.toBe(release.commit);
  await chain.report('east1', merged);
  expect(await chain.promotions(release.commit)).toBe(1);
});

thorough('releases merge one at a time and soak, and a removal waits for a person', async () => {
  const chain = await chainWith({ autoMerge: true, soakMinutes: 0.05 });
  const first = await chain.promote(shop('a'));
  const merged = await first.merged();
  await eventually(async () => expect(await chain.gateShows(merged)).toMatch(/waiting for health/));

  const second = await chain.promote(shop('b'));
  await eventually(async () => expect(await second.status()).toMatchObject({ state: 'success' }));
  const { state, body } = await second.read();
  expect(state).toBe('open');
  expect(body).toMatch(/^This PR updates the manifests\n[^]*`shop`: `aaaaaaa` → `bbbbbbb`/);

  await chain.report('east1', merged);
  await chain.report('east1', await second.merged(), 'failure', 'build failed');
  expect(await chain.promotions(first.commit)).toBe(1);
  expect(await chain.shown(first.commit)).toBe('success: Healthy on 1 member; soaked for 0.05 min');
  expect(await chain.promotions(second.commit)).toBe(0);

  const gone = Object.fromEntries(Object.keys(shop('b')).map((path) => [path, null]));
  const removal = await chain.promote(gone);
  await lab.workflowRuns();
  expect(await removal.read()).toMatchObject({
    state: 'open',
    body: expect.stringMatching(/Waits for a person, because it stops a workload[^]*`shop`: stops/),
  });
});

thorough('without autoMerge there is a summary, and nothing else', async () => {
  const chain = await chainWith({});
  const pull = await chain.promote(shop('a'));
  await lab.workflowRuns();
  expect(await pull.read()).toMatchObject({
    state: 'open',
    body: expect.stringContaining('`shop`: starts on `default` at `aaaaaaa`'),
  });
  expect(await pull.status()).toBeUndefined();
});

thorough(
  'a change of configuration merges while the gate waits, and a fix once it has failed',
  async () => {
    const chain = await chainWith({ autoMerge: true });
    const first = await chain.promote(shop('a'));
    await first.merged();
    const configured = await (await chain.propose(shop('b'))).merged();
    await chain.report('east1', configured, 'failure', 'build failed');
    expect(await chain.promotions(first.commit)).toBe(0);
    const fix = await chain.promote(shop('c'));
    await chain.report('east1', await fix.merged());
    expect(await chain.promotions(fix.commit)).toBe(1);
  },
);

thorough('a refusal by a ruleset is shown on the pull request', async () => {
  const chain = await chainWith({ autoMerge: true });
  const rules = (rulesets: any[]) => lab.setRepository({ name: chain.gitops, rulesets });
  await rules([{ branches: ['dev'], rules: ['update'] }]);
  const pull = await chain.promote(shop('a'));
  await lab.workflowRuns();
  expect((await pull.read()).state).toBe('open');
  expect(await pull.status()).toMatchObject({
    state: 'failure',
    description: expect.stringMatching(/^GitHub refused the merge: .*protected ref/),
  });

  await rules([]);
  await chain.runGate();
  await chain.report('east1', await pull.merged());
  expect(await chain.promotions(pull.commit)).toBe(1);
});
