/** Pinned workloads on GitHub alone. fleet.test.ts takes them on to clusters. */
import { beforeAll, describe, expect, test } from '@jest/globals';
import { parseAllDocuments, stringify } from 'yaml';
import {
  commitTo,
  install,
  merge,
  pullsOf,
  thisReleaseFolder,
  withoutWrites,
} from './proposals.js';
import { report, sharedLab, succeed } from './support.js';

const lab = sharedLab();
const [PLANE, SHOP] = ['lab-user/plane', 'lab-user/shop'];
const CHAIN = ['dev', 'stage', 'prod'];

const app = (image: string) =>
  stringify({
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name: 'web' },
    spec: { template: { spec: { containers: [{ name: 'web', image }] } } },
  });
const workload = (name: string, deploymentTargets: object[], labels = {}) =>
  stringify({
    apiVersion: 'scheduler.kalypso.io/v1alpha1',
    kind: 'Workload',
    metadata: { name, labels },
    spec: { deploymentTargets },
  });
const target = (environment: string, repository: string, fields = {}) => ({
  name: environment,
  environment,
  manifests: { repo: `https://github.com/${repository}`, branch: 'main', path: './k8s', ...fields },
});

const get = async (path: string) => (await lab.github('GET', `/repos/${path}`)).body;
const head = async (repository: string, branch = 'main'): Promise<string> =>
  (await get(`${repository}/git/ref/heads/${branch}`)).object.sha;
const ref = (name: string, sha: string) =>
  lab.github('POST', `/repos/${SHOP}/git/refs`, { ref: `refs/${name}`, sha });
const onMain = (branch = 'main') => lab.files({ repository: PLANE, branch });
const targetsOf = async (name: string) =>
  parseAllDocuments((await onMain())[`workloads/${name}.yaml`]!).map((one) => one.toJS());

async function push(image: string, branch = 'main') {
  await commitTo(lab, SHOP, branch, { 'k8s/app.yaml': app(image) });
  return head(SHOP, branch);
}

const unchanged = (args: string, options = {}) => withoutWrites(lab, args, options);

beforeAll(() => install(lab, thisReleaseFolder, CHAIN));

describe('workload add', () => {
  test("pins targets on main, and keeps to them while the team's branch moves on", async () => {
    const first = await push('nginx:1.0');
    const added = await report(lab, `workload add ${SHOP}`);
    expect(added.pullRequests.map(({ repository, base }: any) => `${repository} ${base}`)).toEqual(
      [...CHAIN, 'main'].map((base) => `${PLANE} ${base}`),
    );
    await push('nginx:1.1');

    expect((await unchanged(`workload add ${SHOP}`)).pullRequests).toHaveLength(4);
    await merge(lab, PLANE, 'squash');

    expect(await targetsOf('shop')).toEqual(
      CHAIN.map((environment) => ({
        apiVersion: 'scheduler.kalypso.io/v1alpha1',
        kind: 'DeploymentTarget',
        metadata: { name: `shop-${environment}`, labels: { workload: 'shop', workspace: 'shop' } },
        spec: { environment, manifests: target(environment, SHOP, { commit: first }).manifests },
      })),
    );
    expect((await get(`${SHOP}/branches`)).map(({ name }: any) => name)).toEqual(['main']);
  });

  test("brings back no target or policy that was deleted, whatever the team's layout becomes", async () => {
    const { 'workloads/shop.yaml': text = '' } = await onMain();
    const policy = 'scheduling-policies/shop.yaml';
    const { [policy]: placed = '' } = await onMain('stage');
    await commitTo(lab, PLANE, 'main', {
      'workloads/shop.yaml': text.slice(0, text.lastIndexOf('---')),
    });
    await commitTo(lab, PLANE, 'stage', { [policy]: null });
    await commitTo(lab, SHOP, 'main', { 'extra.yaml': app('nginx:1.0') });

    const again = await unchanged(`workload add ${SHOP} --env dev,stage,prod --ref main`);

    expect(again).toMatchObject({ exitCode: 0, workload: 'shop', pullRequests: [] });
    expect(again.unreached.map(({ environment }: any) => environment)).toEqual(['stage', 'prod']);
    expect((await unchanged(`workload add ${SHOP} --register`)).errors).toEqual([
      'WORKLOAD_UNUSABLE',
    ]);

    await commitTo(lab, PLANE, 'stage', { [policy]: placed });
    expect(await unchanged(`workload add ${SHOP} --env prod --ref main`)).toMatchObject({
      errors: ['WORKLOAD_UNUSABLE'],
      said: expect.stringContaining('must get the same version of shop'),
    });
    await succeed(lab, `workload add ${SHOP} --env prod`);
    await merge(lab, PLANE, 'merge');
    expect((await onMain())['workloads/shop.yaml']).toBe(text);
  });

  test("copies a Workload's targets as data, each pinned on its own branch, or following it", async () => {
    const [SOURCE, MANIFESTS] = ['lab-user/cart', 'lab-user/cart-manifests'];
    for (const branch of ['dev', 'stage', 'prod'])
      await commitTo(lab, MANIFESTS, branch, { 'k8s/app.yaml': app(`cart:${branch}`) });
    const targets = ['dev', 'stage'].map((branch) => ({
      ...target(branch, MANIFESTS, { branch }),
      name: 'web',
      labels: { tier: branch, workspace: 'platform', workload: 'shop' },
    }));
    await commitTo(lab, SOURCE, 'main', {
      'workload/cart.yaml': workload('cart', targets),
      'workload/role.yaml': 'apiVersion: v1\nkind: Secret\nmetadata: { name: theirs }\n',
    });
    const command = `workload add ${SOURCE} --follow dev --workspace retail`;

    const unconfirmed = await unchanged(command);
    expect(unconfirmed.errors).toEqual(['NOT_CONFIRMED']);
    expect(unconfirmed.said).toContain(`deploys from ${MANIFESTS}, which is not public`);
    const { said, pullRequests } = await report(lab, `${command} --yes`);

    const { body } = await get(`${PLANE}/pulls/${pullRequests.at(-1).url.split('/').at(-1)}`);
    for (const text of [said, body]) {
      expect(text).toMatch(/In dev, cart follows its branch.*no promotion/);
      expect(text).toMatch(/does not pin everything.*cart:stage/);
    }
    await merge(lab, PLANE, 'merge');
    expect(
      (await targetsOf('cart')).map(({ metadata, spec }) => [metadata, spec.manifests.commit]),
    ).toEqual(
      [
        ['cart-web', 'dev', undefined],
        ['cart-web-stage', 'stage', await head(MANIFESTS, 'stage')],
        ['cart-prod', 'stage', await head(MANIFESTS, 'prod')],
      ].map(([name, tier, commit]) => [
        { name, labels: { tier, workload: 'cart', workspace: 'retail' } },
        commit,
      ]),
    );
  });

  const TEAM = 'lab-user/team';
  test.each<[string, string, object, number, RegExp]>([
    ['template text', 'till', target('dev', TEAM, { path: '{{ env "X" }}' }), 3, /template text/],
    ["another team's name", 'shop', target('dev', TEAM), 3, /another repository's workload/],
    ["another team's workspace", 'retail', target('dev', TEAM), 2, /workspace of cart/],
    ['a missing folder', 'till', target('dev', TEAM, { path: 'no' }), 3, /cannot be applied/],
    ['its own folder', 'till', target('dev', TEAM, { path: 'kalypso' }), 3, /holds a Workload/],
    [
      'the GitOps repository',
      'till',
      target('dev', 'lab-user/gitops', { branch: 'dev', path: '.' }),
      3,
      /every team's configuration/,
    ],
  ])('refuses a Workload with %s', async (_, name, only, exitCode, reason) => {
    await commitTo(lab, TEAM, 'main', {
      'k8s/app.yaml': app('till:1'),
      'kalypso/workload.yaml': workload(name, [only]),
    });

    expect(await unchanged(`workload add ${TEAM} --yes`)).toMatchObject({
      exitCode,
      said: expect.stringMatching(reason),
    });
  });

  test('pins a tag in the chosen environments, with the layout that the tag had', async () => {
    const LEDGER = 'lab-user/ledger';
    await commitTo(lab, LEDGER, 'main', { 'k8s/app.yaml': app('ledger:1') });
    const sha = await head(LEDGER);
    await lab.github('POST', `/repos/${LEDGER}/git/refs`, { ref: 'refs/tags/v1', sha });
    await commitTo(lab, LEDGER, 'main', { 'k8s/app.yaml': null, 'deploy/app.yaml': app('x:2') });

    const { targets } = await report(lab, `workload add ${LEDGER} --ref v1 --env dev`);

    expect(targets).toEqual([{ name: 'ledger-dev', environment: 'dev', commit: sha }]);
    await merge(lab, PLANE, 'merge');
    await commitTo(lab, PLANE, 'main', { 'workloads/ledger.yaml': null });
    await commitTo(lab, 'lab-org/ledger', 'main', { 'k8s/app.yaml': app('other:1') });
    const { errors, said } = await unchanged('workload add lab-org/ledger');
    expect(errors).toEqual(['NOT_CONFIRMED']);
    expect(said).toContain(`${LEDGER} once had the name ledger`);
  });
});

describe('workload release', () => {
  const MESSAGE = 'Fix #1 for @lab-user <img src=x> [a](https://x.test) \u001b[2J``';
  const versions: Record<string, string> = {};

  test("from a team's pipeline, changes only the pins, and quotes the commits as text", async () => {
    const edited = (await onMain())['workloads/shop.yaml']!.replace(
      /commit: .*/,
      '$& # Ask first.',
    );
    await commitTo(lab, PLANE, 'main', { 'workloads/shop.yaml': edited });
    const [old] = /[0-9a-f]{40}/.exec(edited)!;
    const script = `git clone -q https://github.com/${SHOP} && cd shop && echo "$APP" > k8s/app.yaml
      git commit -qam "$MESSAGE" && git tag -am 'Two' v2 && git push -q origin main v2`;
    const env = { ...lab.env, MESSAGE, APP: app('nginx:2.0') };
    await lab.run({ env })('bash', ['-euc', script]);
    versions.v2 = await head(SHOP);
    await ref('heads/v2', old);
    await push('nginx:2.1');
    const GITHUB_TOKEN = lab.addToken({
      repositories: [PLANE, SHOP],
      permissions: { contents: 'write', pull_requests: 'write' },
    });
    const pipeline = { cwd: `${lab.dir}/shop`, env: { GITHUB_TOKEN } };
    const command = `workload release shop v2 --control-plane-repo ${PLANE}`;

    const { all } = await succeed(lab, command, pipeline);

    expect(all).toMatch(/Brings 3 commits.*New images:\s+nginx:2\.0\s+Images that go:\s+nginx:1/s);
    expect(all).not.toContain('\u001b');
    const [pull, ...others] = await pullsOf(lab, PLANE);
    expect(others).toEqual([]);
    expect(await onMain(pull!.head)).toEqual({
      ...(await onMain()),
      'workloads/shop.yaml': edited
        .replaceAll(old, versions.v2)
        .replace(/commit: .*/g, `$&\n    revision: v2@sha1:${versions.v2}`),
    });
    const { title, body } = await get(`${PLANE}/pulls/${pull!.number}`);
    expect(title).toBe(`Release shop v2 (${versions.v2.slice(0, 7)})`);
    expect(body).toContain(`- \`\`\` ${versions.v2.slice(0, 7)} Fix #1 for @lab-user <img`);
    expect(await unchanged(command.replace('v2', versions.v2.slice(0, 8)), pipeline)).toMatchObject(
      {
        exitCode: 0,
        pullRequests: [{ isNew: false }],
        changes: [{ from: old, to: versions.v2, direction: 'forward', environments: CHAIN }],
      },
    );
  });

  test('replaces an older open release, but not unattended a newer one', async () => {
    const [older] = await pullsOf(lab, PLANE);
    versions.head = await head(SHOP);

    await succeed(lab, 'workload release shop');

    const open = await pullsOf(lab, PLANE);
    expect(open.map(({ number }) => number)).toEqual([older!.number + 1]);
    expect((await unchanged('workload release shop v2')).errors).toEqual(['NOT_CONFIRMED']);
    await merge(lab, PLANE, 'squash');
    for (const command of ['workload release shop', `workload add ${SHOP}`])
      expect(await unchanged(command)).toMatchObject({ exitCode: 0, pullRequests: [] });
  });

  test('says that it goes backwards, on a branch that can be merged, and publishes nothing private', async () => {
    await lab.github('PATCH', `/repos/${PLANE}`, { private: false });
    const { changes, pullRequests, said } = await report(lab, 'workload release shop refs/tags/v2');
    await lab.github('PATCH', `/repos/${PLANE}`, { private: true });

    const [pull] = await pullsOf(lab, PLANE);
    expect(said).toContain('nginx:2.1');
    expect((await get(`${PLANE}/pulls/${pull!.number}`)).body).not.toContain('nginx');
    expect(changes).toMatchObject([{ direction: 'backward', removed: { count: 1 } }]);
    expect(pullRequests[0].note).toContain('goes backwards');
    await merge(lab, PLANE, 'merge');
    expect((await targetsOf('shop')).at(-1).spec.manifests.commit).toBe(versions.v2);
  });

  test('refuses what Flux could not fetch or build', async () => {
    await ref('heads/side', await head(SHOP));
    await ref('tags/beside', await push('nginx:3.0', 'side'));
    await commitTo(lab, SHOP, 'main', { 'k8s/kustomization.yaml': 'resources: [gone.yaml]\n' });

    for (const [given, exitCode, reason] of [
      [' v9', 3, /no tag or commit v9/],
      [' beside', 3, /not on the branch main/],
      [' side', 3, /side is a branch/],
      [' main~1', 2, /is no tag or commit id/],
      ['', 3, /cannot be applied by Flux.*gone\.yaml/],
    ] as const) {
      const result = await unchanged(`workload release shop${given}`);
      expect(result).toMatchObject({ exitCode, said: expect.stringMatching(reason) });
    }
  });

  test('refuses a workload that is unknown, registered or only follows', async () => {
    const following = (await onMain())['workloads/cart.yaml']!.replace(/ *commit: .*\n/g, '');
    await commitTo(lab, PLANE, 'main', { 'workloads/cart.yaml': following });

    for (const [name, exitCode, reason] of [
      ['shpo', 2, /no workload shpo. The nearest name is shop/],
      ['sample', 3, /sample is registered/],
      ['cart', 3, /Every target of cart follows its branch/],
    ] as const) {
      const result = await unchanged(`workload release ${name}`);
      expect(result).toMatchObject({ exitCode, said: expect.stringMatching(reason) });
    }
  });

  test('warns of an environment that would not run the version', async () => {
    await commitTo(lab, PLANE, 'dev', { 'scheduling-policies/shop.yaml': '' });
    const { said } = await report(lab, `workload release shop ${versions.head} --yes`);
    expect(said).toContain('will pass dev without having run there');
  });

  test('refuses while the template would ignore the commit', async () => {
    const flux = (await onMain())['templates/flux.yaml']!;
    await commitTo(lab, PLANE, 'main', {
      'templates/flux.yaml': flux.replace('commit: {{ quote $commit }}', ''),
    });

    const { errors, said } = await unchanged(`workload release shop ${versions.head}`);

    expect(errors).toEqual(['CONTROL_PLANE_INVALID']);
    expect(said).toMatch(/ignores manifests.commit.*upgrade/s);
  });
});
