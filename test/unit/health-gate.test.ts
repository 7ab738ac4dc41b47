import { describe, expect, test } from '@jest/globals';
import { gateLinks, readGates } from '../../lib/health/gate/index.js';
import { judgeGate } from '../../lib/health/gate/judge.js';
import { View } from '../../lib/health/view.js';

const PIN = 'a'.repeat(40);
const MERGED = 'b'.repeat(40);
const repositories = {
  controlPlane: { owner: 'acme', name: 'plane' },
  gitops: { owner: 'acme', name: 'gitops' },
};
const SETUP = { name: 'dev', isInstalled: true, timeouts: [5, 15] };
const ago = (minutes: number) => Date.now() - minutes * 60_000;
const status = (state: string, minutes = 0, url?: string) => ({
  state,
  description: `words of ${state}`,
  time: ago(minutes),
  url,
});
const refusal = (code: number) => Promise.reject(Object.assign(new Error('No'), { status: code }));
const file = (text?: string) =>
  text === undefined ? refusal(404) : Promise.resolve({ data: { content: btoa(text) } });

describe('a merged commit', () => {
  const thisMerge = `https://github.com/acme/gitops/commit/${MERGED}`;
  // prettier-ignore
  test.each<[string, any, string, RegExp]>([
    ['just merged', {}, 'waiting', /has not reported/],
    ['never reported', { minutes: 21 }, 'stopped', /no workflow has reported.*CONTROL_PLANE_TOKEN/],
    ['never reported, with no members', { minutes: 21, timeouts: [] }, 'stopped', /no workflow/],
    ['not labelled', { isLabelled: false }, 'stopped', /without the label/],
    ['not yet tied to its pull request', { isLabelled: false, pullRequest: undefined }, 'waiting', /not reported/],
    ['pushed directly', { isLabelled: false, pullRequest: undefined, minutes: 21 }, 'stopped', /without a pull request/],
    ['waiting', { minutes: 34, gate: status('pending', 34) }, 'waiting', /words of pending/],
    ['waiting past the longest time-out', { minutes: 36, gate: status('pending', 36) }, 'stopped', /cancelled/],
    ['failed', { gate: status('failure') }, 'failed', /words of failure.*override=/],
    ['failed before its last member was removed', { gate: status('failure'), timeouts: [] }, 'failed', /removing a member/],
    ['failed after a rollback', { gate: status('failure'), shown: status('success', 99, 'earlier') }, 'failed', /words of failure/],
    ['failed, and sent on by hand', { gate: status('failure'), shown: status('success', 0, thisMerge) }, 'ok', /words of success/],
    ['not notified', { gate: status('error') }, 'stopped', /KALYPSO_PROMOTION_TOKEN/],
    ['just passed', { gate: status('success') }, 'ok', /words of success/],
    ['passed unheard', { gate: status('success', 21) }, 'stopped', new RegExp(`commit_id=${MERGED}`)],
    ['with no members', { timeouts: [] }, 'ok', /health is not checked/],
    ['with older workflows', { isInstalled: false }, 'waiting', /lack the health gate.*upgrade/],
  ])('%s', (_, { minutes = 0, shown = status('pending'), ...given }, state, words) => {
    const merge = { commit: MERGED, time: ago(minutes), isLabelled: true, pullRequest: 'pull/1' };
    const verdict = judgeGate(
      { ...SETUP, pin: PIN, repositories, ...given },
      { shown, merge: { ...merge, ...given } },
    );
    expect(verdict.state).toBe(state);
    expect(`${verdict.message} ${verdict.remedy}`).toMatch(words);
  });
});

describe('a pin that is not merged', () => {
  const object = (name: string, ready = 'True', annotations = {}) => ({
    metadata: { name, namespace: 'dev', annotations },
    spec: { commit: PIN, branch: 'dev' },
    status: { conditions: [{ type: 'Ready', status: ready }] },
  });
  const pull = (minutes: number) => ({
    head: { ref: 'deployment/1' },
    html_url: 'pull/7',
    created_at: new Date(ago(minutes)).toISOString(),
  });

  async function linkOf({
    minutes = 21,
    state = 'pending',
    message = 'Seed base-repo.yaml',
    wakeUp = PIN,
    policies = [object('kalypso-promotion', 'True', { 'kalypso.io/promotion': `${PIN} to dev` })],
    closed = [] as object[],
    url = undefined as string | undefined,
    isHidden = false,
  }) {
    const date = new Date(ago(minutes)).toISOString();
    const statuses = [{ context: 'kalypso/dev', state, created_at: date }];
    const github: any = {
      repos: {
        getContent: ({ path }: any) => file(path === 'promotion.yaml' ? wakeUp : undefined),
        getCombinedStatusForRef: async () => (isHidden ? refusal(403) : { data: { statuses } }),
        listCommits: async () => ({ data: [{ commit: { message, committer: { date } } }] }),
      },
      pulls: { list: async () => ({ data: closed }) },
    };
    const objects: Record<string, object[]> = {
      baserepoes: [object('main')],
      gitopsrepoes: [object('out')],
      schedulingpolicies: policies,
    };
    const cluster: any = { list: async ([, kind]: string[]) => objects[kind!] ?? [] };
    const earlier = { id: 'dev:pull-request', title: '', state: 'ok', message: '', url } as const;
    const view = new View(cluster, github, repositories);
    return (await gateLinks(view, [SETUP], [earlier], 'kalypso'))[0]!;
  }

  // prettier-ignore
  test.each<[string, object, string, RegExp]>([
    ['a moment ago', { minutes: 19 }, 'waiting', /not merged yet/],
    ['with an open pull request', { url: 'pull/7' }, 'waiting', /not merged yet/],
    ['that no promotion made', { state: 'success' }, 'waiting', /not merged yet/],
    ['of a rollback', { state: 'success', message: `Promote ${PIN} to dev` }, 'stopped', /over 20 minutes ago/],
    ['behind a policy', { policies: [object('shop', 'False')] }, 'stopped', /shop is not/],
    ['whose pull request was closed', { closed: [pull(10)] }, 'stopped', /pull\/7 was closed/],
    ['whose run was cancelled', { wakeUp: 'earlier', closed: [pull(30)] }, 'stopped', /gh workflow run cd.yaml/],
    ['whose promotion.yaml is not synced', { policies: [] }, 'stopped', /kustomization.yaml/],
    ['for no known reason', {}, 'stopped', /patch gitopsrepo out .*rollout restart/],
    ['where statuses are hidden', { isHidden: true }, 'waiting', /may not read/],
  ])('%s', async (_, given, state, words) => {
    const link = await linkOf(given);
    expect(link.state).toBe(state);
    expect(`${link.message} ${link.remedy}`).toMatch(words);
  });
});

test('only an environment with members is warned of, and a comment is no gate', async () => {
  const texts: Record<string, string> = {
    main: 'inputs: { health_state: {} }',
    dev: 'run: gh workflow run health-gate.yaml',
    stage: '# To do: start health-gate.yaml',
  };
  const member = { environments: ['dev', 'stage'], clusterType: 'a', healthTimeoutMinutes: 3 };
  const github: any = {
    repos: { getContent: ({ ref }: any) => file(ref ? texts[ref] : 'the gate') },
    actions: {},
    paginate: async () => [{ name: 'KALYPSO_MEMBER_EAST1', value: JSON.stringify(member) }],
  };
  expect(await readGates(github, repositories, ['dev', 'stage', 'prod'])).toMatchObject({
    gates: [
      { isInstalled: true, timeouts: [3] },
      { isInstalled: false, timeouts: [3] },
      { isInstalled: false, timeouts: [] },
    ],
    warnings: [{ code: 'HEALTH_GATE_MISSING', message: expect.stringContaining('for stage, so') }],
  });
});
