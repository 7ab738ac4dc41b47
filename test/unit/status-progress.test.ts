/** What passes by itself is progress, until it is late. */
import { describe, expect, jest, test } from '@jest/globals';
import { leadingFaults } from '../../lib/fleet/status/faults.js';
import { judgeWithCluster } from '../../lib/fleet/members/health/judge.js';
import { versionReader } from '../../lib/fleet/members/health/version.js';
import { stepAt } from '../../lib/health/step.js';

// Time passes only while `observe` pauses.
let now = Date.now();
jest.spyOn(Date, 'now').mockImplementation(() => now);
jest.unstable_mockModule('../../lib/base/poll.js', () => ({
  async poll(read: any, { until, intervalMs, timeoutMs }: any) {
    for (const deadline = now + timeoutMs; ; now += intervalMs) {
      const answer = await read();
      if (until(answer) || now >= deadline) return answer;
    }
  },
}));
const { observe } = await import('../../lib/health/wait.js');
const { schedulingSteps } = await import('../../lib/health/scheduling.js');
const { readMembers } = await import('../../lib/fleet/members/health/index.js');
const { View } = await import('../../lib/health/view.js');

const repositories = {
  controlPlane: { owner: 'acme', name: 'plane' },
  gitops: { owner: 'acme', name: 'gitops' },
};
const config: any = { scheduler: { namespace: 'kalypso' } };
const [OLD, NEW] = ['a'.repeat(40), 'b'.repeat(40)];

/** The objects of a cluster after `seconds`, by plural. `at` gives the time of so many seconds ago. */
type World = (seconds: number, at: (ago: number) => string) => Record<string, object[]>;

async function observed(id: string, world: World, committedAgo = 0) {
  const started = now;
  const at = (ago: number) => new Date(started - ago * 1000).toISOString();
  const cluster: any = {
    list: async ([, plural]: string[]) => world((now - started) / 1000, at)[plural!] ?? [],
  };
  const github: any = {
    git: {
      getRef: async () => ({ data: { object: { sha: NEW } } }),
      getCommit: async () => ({ data: { committer: { date: at(committedAgo) } } }),
    },
    pulls: {},
    paginate: async () => [],
  };
  const view = new View(cluster, github, repositories);
  const patience = { signal: new AbortController().signal, progress: () => undefined };
  const steps = await observe(view, () => schedulingSteps(view, config, 'dev'), patience);
  return { ...steps.find((step) => step.id === id)!, seconds: (now - started) / 1000 };
}

const scheduled = (reason: string, lastTransitionTime: string, type = 'Ready') => ({
  metadata: { name: 'shop', namespace: 'dev', creationTimestamp: lastTransitionTime },
  spec: { branch: 'dev' },
  status: {
    conditions: [
      { type, reason, lastTransitionTime, status: /Created|ForPR/.test(reason) ? 'True' : 'False' },
    ],
  },
});

describe('the scheduler', () => {
  test.each([
    ['dev:pull-request', 'gitopsrepoes', 'CreatingPR', 'Ready'],
    ['dev:pull-request', 'gitopsrepoes', 'ReadyForPR', 'ReadyToPR'],
    ['dev:assignments', 'assignments', 'RebuildingAssignmentPackage', 'Ready'],
    ['dev:assignments', 'schedulingpolicies', 'Rescheduling', 'Ready'],
  ])('%s: %s with %s', async (id, plural, reason, type) => {
    const since = (ago: number) =>
      observed(id, (_, at) => ({ [plural]: [scheduled(reason, at(ago), type)] }));
    expect(await since(100)).toMatchObject({ state: 'waiting', remedy: undefined, seconds: 2 });
    const late = await since(400);
    expect(late.state).toBe('pending');
    expect(late.remedy).not.toMatch(/token/i);
  });

  const failingFor = (seconds: number, ago = 0) =>
    observed('dev:pull-request', (passed, at) => ({
      gitopsrepoes: [scheduled(passed < seconds ? 'UpdateFailed' : 'PRCreated', at(ago))],
    }));
  test('a failure counts once it has outlasted the retries', async () => {
    expect(await failingFor(5)).toMatchObject({ state: 'ok', seconds: 5 });
    expect(await failingFor(99)).toMatchObject({ state: 'failed', seconds: 12 });
    expect(await failingFor(99, 60)).toMatchObject({ state: 'failed', seconds: 0 });
  });

  test('work on one assignment hides no failure of another', async () => {
    const link = await observed('dev:assignments', (_, at) => ({
      assignments: [
        scheduled('RebuildingAssignmentPackage', at(0)),
        scheduled('UpdateFailed', at(60)),
      ],
    }));
    expect(link.state).toBe('failed');
  });
});

describe('Flux', () => {
  const url = 'https://github.com/acme/plane';
  const flux = (status: string, time: string, revision: string, generation = 1) => ({
    metadata: { name: 'dev-shop', namespace: 'flux-system', generation, managedFields: [{ time }] },
    spec: { url, ref: { branch: 'shop' } },
    status: {
      observedGeneration: 1,
      artifact: { revision, lastUpdateTime: time },
      lastAppliedRevision: revision,
      conditions: [{ type: 'Ready', status, lastTransitionTime: time }],
    },
  });
  const withSync = (
    source: object | undefined,
    sync: object | undefined,
    time: string,
    reason = 'FluxResourcesCreated',
  ) => ({
    workloadregistrations: [scheduled(reason, time)],
    gitrepositories: source ? [source] : [],
    kustomizations: sync ? [sync] : [],
  });

  // prettier-ignore
  test.each<[string, (time: string) => Record<string, object[]>]>([
    ['has not fetched the commit', (time) => withSync(flux('True', time, OLD), flux('True', time, OLD), time)],
    ['has not applied it', (time) => withSync(flux('True', time, NEW), flux('True', time, OLD), time)],
    ['is applying it', (time) => withSync(flux('True', time, NEW), flux('Unknown', time, OLD), time)],
    ['has not seen a new generation', (time) => withSync(flux('True', time, NEW, 2), flux('True', time, NEW), time)],
    ['has yet to get its objects', (time) => withSync(undefined, undefined, time, 'Rescheduling')],
  ])('%s', async (_, world) => {
    const since = (ago: number) => observed('dev:workloads', (_, at) => world(at(ago)), ago);
    expect([(await since(30)).state, (await since(400)).state]).toEqual(['waiting', 'pending']);
  });

  test('a deleted source is a fault', async () => {
    const link = await observed('dev:workloads', (_, at) => withSync(undefined, undefined, at(30)));
    expect(link).toMatchObject({ state: 'pending', remedy: expect.stringContaining('restart') });
  });

  test('a retry hides no failure', async () => {
    const link = await observed('dev:workloads', (seconds, at) =>
      withSync(
        flux('True', at(60), NEW),
        flux(seconds % 6 === 1 ? 'False' : 'Unknown', at(-seconds), OLD),
        at(60),
      ),
    );
    expect(link.state).toBe('failed');
  });
});

describe("a member's cluster", () => {
  const verdict = (state: string) => ({ state, message: state, remedy: 'Mend it.' });
  // prettier-ignore
  test.each<[string, string, object, string]>([
    ['a failure just after a merge', 'waiting', { workloads: verdict('failed'), fetchedAt: 30 }, 'waiting'],
    ['one that stays', 'waiting', { workloads: verdict('failed'), fetchedAt: 130 }, 'failed'],
    ['one that the member has reported', 'failed', { workloads: verdict('failed'), fetchedAt: 30 }, 'failed'],
    ['a suspended target', 'ok', { workloads: verdict('stopped'), fetchedAt: 30 }, 'stopped'],
    ['a branch that cannot be fetched', 'ok', { attachment: verdict('failed'), fetchedAt: 30 }, 'failed'],
    ['a new member of an old branch', 'failed', { attachedAt: 30 }, 'waiting'],
    ['an old one that never reported', 'failed', {}, 'failed'],
  ])('%s', (_, reported, { fetchedAt = 999, attachedAt = 999, ...given }: any, state) => {
    const times = { fetchedAt: now - fetchedAt * 1000, attachedAt: now - attachedAt * 1000 };
    const sync = { attachment: verdict('ok'), workloads: verdict('ok'), ...times, ...given };
    const options = { hasReported: false, allowsRollout: true };
    expect(judgeWithCluster(verdict(reported) as any, sync, options).state).toBe(state);
  });
});

test.each([
  ['dev-edge-shop-dev', 'shop at bbbbbbb'],
  ['dev-edge-shop-dev-0123abcd', 'shop at bbbbbbb'],
  ['theirs', undefined],
])('the Flux object %s is of %s', async (name, version) => {
  const files: Record<string, string> = {
    'edge/shop-dev/reconciler.yaml': `  ref:\n    branch: "main"\n    commit: "${NEW}"\n`,
    'edge/shop-dev/namespace.yaml': '  labels:\n    workload: "shop"\n',
  };
  const getContent = async ({ path }: any) => ({
    data: files[path] ? { content: btoa(files[path]) } : [],
  });
  const versionOf = versionReader({ repos: { getContent } } as any, repositories.gitops);
  expect(await versionOf({ environment: 'dev', clusterType: 'edge' }, name)).toBe(version);
});

test('the latest environment that is broken leads, unless what all share is broken', () => {
  const environments = [{ name: 'dev' }, { name: 'prod' }, { name: 'pr1', ephemeral: true }];
  const leading = (...ids: string[]) =>
    leadingFaults(
      ids.map((id) => {
        const [environment, stage, member] = id.split(':') as any[];
        const failed = { state: 'failed', message: '' } as const;
        return stage
          ? stepAt({ environment, stage, member }, failed)
          : { id, title: id, ...failed };
      }),
      environments,
    ).map(({ id }) => id);
  const ids = ['dev:member:a', 'dev:gate', 'prod:member:b', 'prod:gate', 'pr1:sync'];
  expect(leading(...ids)).toEqual(['prod:member:b', 'dev:member:a', 'pr1:sync']);
  expect(leading('flux', ...ids)).toEqual(['flux']);
});

test.each([
  ['1-1', NEW],
  ['0-1', null],
])("with the stamp of promotion %s, a member's commit is of %s", async (id, promotedCommit) => {
  const files: Record<string, string> = {
    '.github/tracking/Promoted_Commit_Id': NEW,
    'kalypso-promotion/requested/reconciler.yaml': `# ${NEW} to dev, promotion 1-1`,
    'kalypso-promotion/rendered/reconciler.yaml': `# ${NEW} to dev, promotion ${id}`,
  };
  const report = {
    context: 'kalypso/member/east/dev',
    state: 'success',
    description: 'reconciliation succeeded',
  };
  const value = JSON.stringify({ environments: ['dev'], healthTimeoutMinutes: 15 });
  const github: any = {
    actions: {},
    paginate: async () => [{ name: 'KALYPSO_MEMBER_EAST', value }],
    git: { getTree: async () => ({ data: { tree: [] } }) },
    repos: {
      listCommits: async () => ({ data: [{ sha: OLD, parents: [], commit: {} }] }),
      getCombinedStatusForRef: async () => ({ data: { statuses: [report] } }),
      getContent: async ({ path }: any) => ({ data: { content: btoa(files[path]!) } }),
    },
  };
  const settings = { name: 'kalypso', members: [], environments: [], state: { backend: 'local' } };
  const loaded: any = { config: settings, folder: '/nowhere' };
  const invocation: any = { io: { signal: new AbortController().signal } };
  const { members } = await readMembers(
    invocation,
    loaded,
    { services: { github } } as any,
    repositories.gitops,
  );
  expect(members).toMatchObject([{ commit: OLD, promotedCommit }]);
});
