import { describe, expect, test } from '@jest/globals';
import { gateSteps, readGates } from '../../lib/fleet/status/gate/index.js';
import { judgeGate } from '../../lib/fleet/status/gate/judge.js';
import { reported, stepAt } from '../../lib/health/step.js';
import { View } from '../../lib/health/view.js';

const PIN = 'a'.repeat(40);
const MERGED = 'b'.repeat(40);
const OTHER = 'c'.repeat(40);
const repositories = {
  controlPlane: { owner: 'acme', name: 'plane' },
  gitops: { owner: 'acme', name: 'gitops' },
};
const SETUP = { name: 'dev', isInstalled: true, provesRendering: true, timeouts: [5, 15] };
const ago = (minutes: number) => Date.now() - minutes * 60_000;
const dateOf = (minutes: number) => new Date(ago(minutes)).toISOString();
const status = (state: string, minutes = 0, url?: string, description = `words of ${state}`) => ({
  state,
  description,
  time: ago(minutes),
  url,
});
const refusal = (code: number) => Promise.reject(Object.assign(new Error('No'), { status: code }));
const file = (text?: string) =>
  text === undefined ? refusal(404) : Promise.resolve({ data: { content: btoa(text) } });
const said = ({ message, remedy }: { message: string; remedy?: string }) =>
  `${message} ${remedy ?? ''}`.trim();

describe('a merged commit', () => {
  const thisMerge = `https://github.com/acme/gitops/commit/${MERGED}`;
  const healthy = status('success', 0, undefined, 'Healthy on 2 members');
  const missing = { state: 'pending', message: 'Flux is behind.', remedy: 'Look there.' };
  // prettier-ignore
  test.each<[string, any, string, RegExp]>([
    ['just merged', {}, 'waiting', /has not reported/],
    ['never reported', { minutes: 21 }, 'stopped', /no workflow has reported.*CONTROL_PLANE_TOKEN/],
    ['never reported, with no members', { minutes: 21, timeouts: [] }, 'stopped', /no workflow/],
    ['not labelled', { isLabelled: false, minutes: 1 }, 'stopped', /without the label/],
    ['merged before its label came', { isLabelled: false }, 'waiting', /not reported/],
    ['not yet tied to its pull request', { isLabelled: false, pullRequest: undefined, minutes: 1 }, 'waiting', /not reported/],
    ['pushed directly', { isLabelled: false, pullRequest: undefined, minutes: 21 }, 'stopped', /without a pull request/],
    ['waiting', { minutes: 34, gate: status('pending', 34) }, 'waiting', /words of pending/],
    ['waiting past the longest time-out', { minutes: 36, gate: status('pending', 36) }, 'stopped', /cancelled/],
    ['soaking for long, which the gate says anew every five minutes', { minutes: 600, gate: status('pending', 10, undefined, 'Soaking for 720 min') }, 'waiting', /: Soaking for 720 min$/],
    ['whose stamp was merged much later', { minutes: 90, headTime: ago(1), gate: status('pending', 90) }, 'waiting', /words of pending/],
    ['failed', { gate: status('failure') }, 'failed', /words of failure.*override=/],
    ['failed before its last member was removed', { gate: status('failure'), timeouts: [] }, 'failed', /removing a member/],
    ['failed after a rollback', { gate: status('failure'), shown: status('success', 99, 'earlier') }, 'failed', /words of failure/],
    ['failed, and sent on by hand', { gate: status('failure'), shown: status('success', 0, thisMerge) }, 'ok', /words of success/],
    ['not notified', { gate: status('error') }, 'stopped', /KALYPSO_PROMOTION_TOKEN/],
    ['superseded', { gate: status('error', 0, undefined, 'Superseded by 1234567') }, 'waiting', /^aaaaaaa: Superseded by 1234567$/],
    ['just passed', { gate: healthy }, 'ok', /: Healthy on 2 members$/],
    ['passed with no stamp', { gate: healthy, proof: 'not requested', request: 'none' }, 'ok', /: Ready on 2 members; rendering was not proven$/],
    ['passed by a gate that ignores stamps', { gate: healthy, provesRendering: false }, 'ok', /: Ready on 2 members; rendering was not proven$/],
    ['passed unheard', { gate: status('success', 21) }, 'stopped', new RegExp(`commit_id=${MERGED}`)],
    ['with no members', { timeouts: [] }, 'waiting', /has not reported/],
    ['with no members, and no request', { timeouts: [], request: 'none' }, 'ok', /health is not checked/],
    ['with older workflows', { isInstalled: false }, 'waiting', /lack the health gate.*upgrade/],
    ['before its stamp', { proof: 'unstamped', missing, gate: status('pending') }, 'waiting', /being rendered. Flux is behind.$/],
    ['whose stamp waits for a person', { proof: 'unstamped', stampedPull: 'pull/2', minutes: 999, gate: status('failure') }, 'waiting', /stamp is in pull\/2/],
    ['whose stamp never came', { proof: 'unstamped', missing, gate: status('failure') }, 'failed', /words of failure. Flux is behind. Look there.$/],
    ['overridden with no stamp', { proof: 'unstamped', missing, minutes: 9, gate: status('success') }, 'ok', /words of success/],
    ['pinned by hand', { proof: 'not promoted', request: 'for another', minutes: 999, gate: status('pending', 999) }, 'waiting', new RegExp(`not pinned by cd.yaml.*promoted_commit_id=${PIN}`)],
  ])('%s', (_, { minutes = 0, shown = status('pending'), request = 'made', ...given }, state, words) => {
    const time = ago(minutes);
    const merge = { commit: MERGED, time, headTime: time, proof: 'stamped', isLabelled: true, pullRequest: 'pull/1' };
    const verdict = judgeGate(
      { ...SETUP, pin: PIN, repositories, ...given },
      { shown, request, pinnedAt: time, merge: { ...merge, ...given } },
    );
    expect(verdict.state).toBe(state);
    expect(said(verdict)).toMatch(words);
  });
});

const object = (name: string, ready = 'True', annotations = {}) => ({
  metadata: { name, namespace: 'dev', annotations },
  spec: { commit: PIN, branch: 'dev' },
  status: { conditions: [{ type: 'Ready', status: ready }] },
});
const BOT = { login: 'github-actions[bot]' };

/** The gate's link, for a cluster that has `objects` and repositories that have `files`. */
async function stepOf({
  minutes = 21,
  message = 'Seed base-repo.yaml',
  statuses = [{ context: 'kalypso/dev', state: 'pending', creator: BOT }] as object[],
  files = {} as Record<string, string>,
  objects = {} as Record<string, object[]>,
  closed = [] as object[],
  url = undefined as string | undefined,
  isHidden = false,
}) {
  const date = dateOf(minutes);
  const listed = statuses.map((one) => ({ created_at: date, ...one }));
  const commits = [{ sha: MERGED, parents: [], commit: { message, committer: { date } } }];
  const merged = { merged_at: date, base: { ref: 'dev' }, labels: [{ name: 'promoted' }] };
  const github: any = {
    git: { getRef: async () => ({ data: { object: { sha: MERGED } } }) },
    repos: {
      getContent: ({ path }: any) => file({ 'base-repo.yaml': PIN, ...files }[path as string]),
      getCombinedStatusForRef: async () =>
        isHidden ? refusal(403) : { data: { statuses: listed } },
      listCommitStatusesForRef: async () => ({ data: listed }),
      listCommits: async () => ({ data: commits }),
      listPullRequestsAssociatedWithCommit: async () => ({ data: [merged] }),
    },
    pulls: { list: async () => ({ data: closed }) },
    paginate: async (route: any) => (await route()).data,
  };
  const all: Record<string, object[]> = {
    baserepoes: [object('main')],
    gitopsrepoes: [object('out')],
    ...objects,
  };
  const cluster: any = { list: async ([, kind]: string[]) => all[kind!] ?? [] };
  const earlier = stepAt(
    { environment: 'dev', stage: 'pull-request' },
    { state: 'ok', message: '', url },
  );
  const view = new View(cluster, github, repositories);
  return reported(
    (
      await gateSteps({ github, repositories, view }, [SETUP], [earlier], {
        namespace: 'kalypso',
      } as any)
    )[0]!,
  );
}

const pull = (minutes: number) => ({
  head: { ref: 'deployment/1' },
  html_url: 'pull/7',
  created_at: dateOf(minutes),
});
const REQUEST = `# ${PIN} to dev, promotion 1-1\n`;
const PROMOTION = { 'promotion.yaml': `${REQUEST}name: kalypso-stamp` };

describe('a pin that is not merged', () => {
  const packageFor = (target: string, text = REQUEST) => ({
    metadata: {
      namespace: 'dev',
      labels: { 'cluster-type': 'kalypso-promotion', 'deployment-target': target },
    },
    spec: { reconcilerManifests: [text] },
  });
  const flux = (
    name: string,
    namespace: string,
    { spec = {}, status = {}, failure, stalls }: any = {},
  ) => ({
    metadata: { name, namespace, generation: 1 },
    spec,
    status: {
      observedGeneration: 1,
      artifact: { revision: `main@sha1:${PIN}` },
      lastAppliedRevision: `main@sha1:${PIN}`,
      conditions: [
        {
          type: 'Ready',
          status: failure ? 'False' : 'True',
          reason: failure,
          message: `words of ${failure}`,
        },
        ...(stalls ? [{ type: 'Stalled', status: 'True' }] : []),
      ],
      ...status,
    },
  });
  const WAITS = { failure: 'DependencyNotReady' };
  /** A cluster on its way to the stamp. Each part can be given another state. */
  const cluster = ({
    main = {},
    source = {},
    shop = {},
    probe = WAITS,
    stamp = WAITS,
    rendered = `# ${PIN} to dev, promotion 0-1\n`,
  }: any = {}) => ({
    assignmentpackages: [packageFor('requested'), packageFor('rendered', rendered)],
    gitrepositories: [
      flux('dev-main', 'flux-system', source),
      flux('dev-shop', 'flux-system', shop),
    ],
    kustomizations: [
      flux('dev-main', 'flux-system', main),
      flux('dev-shop', 'flux-system'),
      flux('kalypso-probe', 'dev', {
        ...probe,
        spec: { dependsOn: [{ name: 'dev-main' }, { name: 'dev-shop' }], ...probe.spec },
      }),
      flux('kalypso-stamp', 'dev', stamp),
    ],
  });
  const earlier = { status: { artifact: { revision: OTHER }, lastAppliedRevision: OTHER } };
  const stamped = cluster({ rendered: REQUEST });

  // prettier-ignore
  test.each<[string, Record<string, object[]>, RegExp, RegExp]>([
    ['whose promotion.yaml is not synced', {}, /Flux has not applied promotion.yaml/, /kustomization.yaml/],
    ['that the source lacks', cluster({ source: earlier, main: earlier }), /Flux has not applied the commit/, /logs deployment\/kalypso-scheduler/],
    ['that Flux fails on', cluster({ main: { failure: 'BuildFailed' } }), /has not applied the commit.*words of BuildFailed/, /validate/],
    ['behind a registration', cluster({ shop: { failure: 'GitOperationFailed' } }), /registration shop cannot be read.*words of GitOperationFailed/, /branch exists/],
    ['whose probe waits its turn', cluster(), /Flux has not applied the probe\./, /--namespace dev describe kustomization kalypso-probe/],
    ['whose probe is refused', cluster({ probe: { failure: 'ReconciliationFailed' } }), /applied the probe. words of ReconciliationFailed/, /check`/],
    ['whose probe is not rendered', cluster({ probe: { failure: 'HealthCheckFailed' } }), /scheduler has not rendered the probe/, /rollout restart/],
    ['whose stamp waits its turn', cluster({ probe: {} }), /Flux has not applied the stamp\./, /describe kustomization kalypso-stamp/],
  ])('%s is progress, until it is late', async (_, objects, words, remedy) => {
    const at = (minutes: number) => stepOf({ minutes, files: PROMOTION, objects, url: 'pull/7' });
    const message = expect.stringMatching(words);
    expect(await at(4)).toEqual({ id: 'dev:gate', title: expect.any(String), state: 'waiting', message });
    expect(await at(6)).toMatchObject({ state: 'stopped', message, remedy: expect.stringMatching(remedy) });
  });

  const suspended = { spec: { suspend: true } };
  // prettier-ignore
  test.each<[string, object, string, RegExp]>([
    ['behind a suspended sync', { minutes: 0, objects: cluster({ main: suspended }) }, 'stopped', /has not applied the commit. Kustomization dev-main is suspended/],
    ['whose probe is suspended', { minutes: 0, objects: cluster({ probe: suspended }) }, 'stopped', /--namespace dev patch kustomization kalypso-probe/],
    ['whose probe Flux has given up', { minutes: 0, objects: cluster({ probe: { failure: 'AccessDenied', stalls: true } }) }, 'stopped', /words of AccessDenied/],
    ['stamped a moment ago', { minutes: 19, objects: stamped }, 'waiting', /not merged yet/],
    ['with an open pull request', { objects: stamped, url: 'pull/7' }, 'waiting', /not merged yet: pull\/7/],
    ['whose pull request is being replaced', { objects: { ...stamped, gitopsrepoes: [{ ...object('out'), status: { conditions: [{ type: 'ReadyToPR', status: 'True' }] } }] }, closed: [pull(10)] }, 'waiting', /not merged yet/],
    ['whose pull request was closed', { objects: stamped, closed: [pull(10)] }, 'stopped', /pull\/7 was closed/],
    ['behind a policy', { objects: { ...stamped, schedulingpolicies: [object('shop', 'False')] } }, 'stopped', /shop is not/],
    ['for no known reason', { objects: stamped }, 'stopped', /patch gitopsrepo out .*rollout restart/],
    ['that the next one has replaced', { files: { 'base-repo.yaml': OTHER } }, 'waiting', /pin that follows aaaaaaa/],
    ['made by hand', { files: { 'promotion.yaml': PROMOTION['promotion.yaml'].replace(PIN, OTHER) } }, 'waiting', /not pinned by cd.yaml/],
    ['copied from another environment', { files: { 'promotion.yaml': PROMOTION['promotion.yaml'].replace('dev', 'qa') } }, 'waiting', /not pinned by cd.yaml/],
    ['where statuses are hidden', { isHidden: true }, 'waiting', /may not read/],
  ])('%s', async (_, given, state, words) => {
    const link = await stepOf({ files: PROMOTION, ...given });
    expect(link.state).toBe(state);
    expect(said(link)).toMatch(words);
  });

  const wakeUp = object('kalypso-promotion', 'True', { 'kalypso.io/promotion': `${PIN} to dev` });
  const passed = [{ context: 'kalypso/dev', state: 'success', creator: BOT }];
  // prettier-ignore
  test.each<[string, object, string, RegExp]>([
    ['a moment ago', { minutes: 19 }, 'waiting', /not merged yet/],
    ['that no promotion made', { statuses: passed }, 'waiting', /not merged yet/],
    ['of a rollback', { statuses: passed, message: `Promote ${PIN} to dev` }, 'stopped', /over 20 minutes ago/],
    ['whose run was cancelled', { files: { 'promotion.yaml': 'earlier' }, closed: [pull(30)] }, 'stopped', /gh workflow run cd.yaml/],
    ['whose promotion.yaml is not synced', { objects: {} }, 'stopped', /kustomization.yaml/],
    ['for no known reason', {}, 'stopped', /patch gitopsrepo out .*rollout restart/],
  ])('by an older cd.yaml, %s', async (_, given, state, words) => {
    const link = await stepOf({ files: { 'promotion.yaml': PIN }, objects: { schedulingpolicies: [wakeUp] }, ...given });
    expect(link.state).toBe(state);
    expect(said(link)).toMatch(words);
  });
});

test.each(['kalypso/dev', 'kalypso/gate/dev'])(
  "a member's token cannot pass %s",
  async (context) => {
    const files = {
      ...PROMOTION,
      '.github/tracking/Promoted_Commit_Id': PIN,
      'kalypso-promotion/requested/reconciler.yaml': REQUEST,
      'kalypso-promotion/rendered/reconciler.yaml': REQUEST,
    };
    const failure = { context: 'kalypso/gate/dev', state: 'failure', creator: BOT };
    const pass = { context, state: 'success', description: 'Healthy', target_url: MERGED };
    const stateWith = async (creator: object) =>
      (await stepOf({ minutes: 1, files, statuses: [{ ...pass, creator }, failure] })).state;
    expect([await stateWith({ login: 'east1' }), await stateWith(BOT)]).toEqual(['failed', 'ok']);
  },
);

describe('the workflows', () => {
  const member = { environments: ['dev', 'stage'], clusterType: 'a', healthTimeoutMinutes: 3 };
  function gatesWith({ cd = 'kalypso-stamp', gate = 'kalypso-promotion/' }, chain = ['dev']) {
    const texts: Record<string, string> = {
      main: 'inputs: { health_state: {} }',
      dev: 'run: gh workflow run health-gate.yaml',
      stage: '# To do: start health-gate.yaml',
    };
    const github: any = {
      repos: {
        getContent: ({ ref, path }: any) =>
          file(path.endsWith('/cd.yaml') ? cd : ref ? texts[ref] : gate),
      },
      actions: {},
      paginate: async () => [{ name: 'KALYPSO_MEMBER_EAST1', value: JSON.stringify(member) }],
    };
    return readGates(github, repositories, chain);
  }

  test('are warned of only for an environment with members, and a comment is no gate', async () => {
    expect(await gatesWith({}, ['dev', 'stage', 'prod'])).toMatchObject({
      gates: [
        { isInstalled: true, provesRendering: true, timeouts: [3] },
        { isInstalled: false, timeouts: [3] },
        { isInstalled: false, timeouts: [] },
      ],
      warnings: [
        { code: 'HEALTH_GATE_MISSING', message: expect.stringContaining('for stage, so') },
      ],
    });
  });

  test.each([{ cd: 'name: kalypso-promotion' }, { gate: 'older' }])(
    '%j is older than the proof',
    async (texts) => {
      expect((await gatesWith(texts)).warnings).toMatchObject([
        { code: 'RENDERING_NOT_PROVEN', remedy: expect.stringContaining('upgrade') },
      ]);
    },
  );
});
