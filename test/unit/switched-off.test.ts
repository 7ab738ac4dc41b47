import { describe, expect, test } from '@jest/globals';
import { ADDRESS, MEMBER_ADDRESS } from '../../constructs/terraform/state-addresses.js';
import { Confirmation } from '../../lib/bootstrap/journal/confirm.js';
import { offInChain, switchedOff } from '../../lib/bootstrap/apply/switched-off.js';
import type { Invocation } from '../../lib/base/invocation.js';
import type { Preflight } from '../../lib/bootstrap/run-checks.js';
import type { Change } from '../../lib/bootstrap/resources/change.js';
import type { Attributes } from '../../lib/services/terraform/state.js';
import { offInMemberStack } from '../../lib/fleet/members/switched-off.js';

/** A name in brackets is ephemeral. `recorded` is what the state holds of any resource. */
function checked(chain = 'dev', recorded = {}, target = {}) {
  const environments = chain
    .split(' ')
    .map((word) => ({ name: word.replace(/\W/g, ''), ephemeral: word.startsWith('(') }));
  const getContent = () => Promise.reject(Object.assign(new Error('Not Found'), { status: 404 }));
  const repository = { owner: 'acme', name: 'fleet' };
  return {
    live: {
      config: { environments },
      installation: { target },
      state: { attributes: () => recorded },
      services: { github: { repos: { getContent }, request: getContent } },
    },
    facts: {
      declared: [{ name: 'theirs' }],
      repositories: { controlPlane: repository, gitops: repository },
    },
  } as unknown as Preflight;
}
const EAST = { switchedOff: (change: any) => offInMemberStack('east', change) };
const stackOf = (address: string) =>
  checked('dev', {}, Object.values<string>(MEMBER_ADDRESS).includes(address) ? EAST : {});
const updating = (
  address: string,
  before: Attributes,
  after: Attributes,
  world = stackOf(address),
) => switchedOff({ address, action: 'update', before, after }, world);
const release = (values: object, version = '1.0.0') => ({
  version,
  values: [JSON.stringify(values)],
});
const saying = (...words: string[]) => words.map((one) => expect.stringContaining(one));

describe('Helm values', () => {
  const replicas = (count: unknown) => ({ controllerManager: { replicas: count } });
  const image = (tag: string) => ({ controllerManager: { manager: { image: { tag } } } });
  test.each([
    [image('1.2.0'), image('1.0.1'), ['goes back from 1.2.0']],
    [image('9f3c'), image('1a2b'), []],
    [{}, replicas(0), ['no replica']],
    [replicas(2), replicas('0'), ['no replica']],
    [replicas(2), replicas(1), []],
    [replicas(0), {}, []],
    [{ a: { b: 'hunter2', c: 1 } }, { a: { c: 2 } }, ['value a.b']],
    [{ a: 1 }, { a: null }, ['value a']],
    [{ tolerations: [1, 2] }, { tolerations: [1] }, ['value tolerations']],
    [{ kalypsoBootstrapMark: 'm' }, { added: true }, []],
  ])('of the scheduler from %j to %j', async (was, is, words) => {
    const off = await updating(ADDRESS.scheduler, release(was), release(is));
    expect(off).toEqual(saying(...words));
    expect(off.join()).not.toContain('hunter2');
  });

  test.each([ADDRESS.flux, MEMBER_ADDRESS.flux])('of %s are judged by name', async (address) => {
    const was = { notificationController: { create: true }, helmController: { create: false } };
    const hardened = { ...was, policies: { create: false }, extraObjects: [{}] };
    const silent = { ...was, notificationController: { create: false } };
    expect(await updating(address, release(was), release(hardened))).toEqual([]);
    expect(await updating(address, release(was), release(silent))).toEqual(saying('notification'));
  });

  test.each([
    ['2.17.2', '2.9.0', ['goes back from 2.17.2']],
    ['2.9.0', 'v2.17.2', []],
    ['1.1.2', '1.1.2-alpha', ['goes back from 1.1.2']],
  ])('a chart from %s to %s', async (was, is, words) => {
    for (const address of [ADDRESS.flux, ADDRESS.scheduler])
      expect(await updating(address, release({}, was), release({}, is))).toEqual(saying(...words));
  });

  const member = { environments: ['dev', 'stage'], clusterType: 'default', chartDigest: 'a' };
  test.each([
    [{ chartDigest: 'b', environments: ['stage', 'prod', 'dev'] }, []],
    [{ environments: ['dev', 'prod'] }, ['of stage on the member east']],
    [{ clusterType: 'edge' }, ['cluster type default']],
  ])('of a member with %j', async (edit, words) => {
    const after = release({ ...member, ...edit });
    const imported = { values: null, metadata: { values: JSON.stringify(member) } };
    for (const before of [release(member), imported])
      expect(await updating(MEMBER_ADDRESS.release, before, after)).toEqual(saying(...words));
  });
});

test.each([
  ['{"environments":["dev","stage"],"healthTimeoutMinutes":5}', ['east in stage']],
  ['damaged', []],
  ['null', []],
])('a registration that was %s', async (value, words) => {
  const after = { value: '{"environments":["dev"],"healthTimeoutMinutes":5}' };
  expect(await updating(MEMBER_ADDRESS.registration, { value }, after)).toEqual(saying(...words));
});

test.each([
  ['dev', 'prod', 'dev stage prod', []],
  [undefined, 'dev', 'sandbox dev', []],
  ['dev', 'deleted', 'dev prod', []],
  ['dev', 'theirs', 'dev prod', ['promotion to theirs']],
  ['dev', 'stage', 'dev (stage) qa', ['promotion to stage']],
  ['stage', 'prod', 'dev (stage) prod', ['passes stage before it reaches prod']],
  ['qa', 'stage', 'dev stage qa prod', ['passes qa before it reaches stage']],
])('a link from %s that led to %s, in the chain %s', async (from, to, chain, words) => {
  expect(await offInChain(from, to, checked(chain))).toEqual(saying(...words));
});

test.each([
  ['private', 'private', 'internal', ['privacy']],
  ['internal', 'internal', 'public', ['privacy']],
  ['internal', 'internal', 'private', []],
  ['public', 'public', 'private', ['reviewers and branch rules']],
  ['private', 'public', 'private', []],
])('a repository that was made %s, is %s and becomes %s', async (made, was, is, words) => {
  const world = checked('dev', { visibility: made });
  const off = await updating(ADDRESS.gitops, { visibility: was }, { visibility: is }, world);
  expect(off).toEqual(saying(...words));
});

test.each([
  [[], ['203.0.113.0/24'], []],
  [['203.0.113.0/24'], ['203.0.113.7/32'], []],
  [['203.0.113.128/25', '203.0.113.0/25'], ['203.0.113.0/24'], []],
  [['203.0.113.0/25'], ['203.0.113.0/24'], ['203.0.113.0/24']],
  [['203.0.113.7'], ['203.0.113.7/32', '0.0.0.0/0'], ['0.0.0.0/0']],
])('IP ranges from %j to %j', async (was, is, words) => {
  const [before, after] = [was, is].map((ranges) => ({
    api_server_access_profile: [{ authorized_ip_ranges: ranges }],
  }));
  expect(await updating(ADDRESS.cluster, before!, after!)).toEqual(saying(...words));
});

describe('consent', () => {
  const QUESTION = { text: 'The plan', question: 'Go on?' };
  const update = (...switchesOff: string[]): Change => ({
    action: 'update',
    address: 'one',
    description: 'one',
    switchesOff,
  });

  test.each([update('stage'), { ...update(), action: 'create' } as const])(
    'to %j does not let a later round switch off more, even with --yes',
    async (agreed) => {
      let hasWritten = false;
      const invocation = { options: { yes: true }, io: { tell: () => undefined } };
      const confirmation = new Confirmation(invocation as unknown as Invocation, () => hasWritten);
      await confirmation.obtain([agreed], QUESTION);
      hasWritten = true;
      await confirmation.obtain([agreed], QUESTION);
      await expect(confirmation.obtain([update('prod')], QUESTION)).rejects.toThrow(
        'It switches off prod.',
      );
    },
  );

  test('is asked again when more is at stake after the answer, and then defaults to no', async () => {
    const defaults: boolean[] = [];
    const confirm = async (_: string, fallback: boolean) => defaults.push(fallback) > 0;
    const invocation = { options: {}, io: { tell: () => undefined, prompts: { confirm } } };
    const confirmation = new Confirmation(invocation as unknown as Invocation, () => false);
    for (const change of [update(), update('stage'), update('stage')])
      await confirmation.obtain([change], QUESTION);
    expect(defaults).toEqual([true, false]);
  });
});
