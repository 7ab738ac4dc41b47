import { beforeAll, describe, expect, test } from '@jest/globals';
import {
  commitTo,
  DEPLOYMENT,
  firstReleaseFolder,
  install,
  merge,
  pullsOf,
  thisReleaseFolder,
  withoutWrites,
  workloadFile,
} from './proposals.js';
import { readWorkFile, report, sharedLab, succeed } from './support.js';

const lab = sharedLab();
const PLANE = 'lab-user/plane';
const GITOPS = 'lab-user/gitops';
const CHAIN = ['dev', 'stage', 'prod'];
const listed = (result: any) =>
  result.pullRequests.map((one: any) => `${one.repository} ${one.base}${one.isNew ? '' : ' open'}`);

const unchanged = (args: string, options = {}) => withoutWrites(lab, args, options);

beforeAll(() => install(lab, firstReleaseFolder, CHAIN));

describe('workload add --register', () => {
  const SHOP = 'lab-user/shop';

  test('says what the token lacks, before it makes a branch', async () => {
    const main = { 'k8s/app.yaml': DEPLOYMENT, 'workload/shop.yaml': workloadFile(SHOP) };
    await lab.setRepository({ name: SHOP, branches: { main } });
    const before = await lab.snapshot();
    const GITHUB_TOKEN = lab.addToken({
      permissions: { contents: 'write', pull_requests: 'read' },
    });

    const result = await report(lab, `workload add ${SHOP} --register`, { env: { GITHUB_TOKEN } });

    expect(result).toMatchObject({ exitCode: 3, errors: ['GITHUB_TOKEN_SCOPE'] });
    expect(result.said).toContain(`Pull requests write on ${PLANE}`);
    expect((await lab.snapshot()).github).toEqual(before.github);
  });

  test('is needed while the template would ignore a commit', async () => {
    const { errors, said } = await unchanged(`workload add ${SHOP}`);

    expect(errors).toEqual(['CONTROL_PLANE_INVALID']);
    expect(said).toMatch(/ignores manifests.commit.*upgrade/s);
  });

  test('finishes a run that failed, survives lost replies, and then changes nothing', async () => {
    lab.fault({ service: 'github', method: 'POST', path: 'plane/pulls$', status: 403 });
    const failed = await report(lab, `workload add ${SHOP} --register`);
    expect(failed).toMatchObject({ exitCode: 1, errors: ['GITHUB_TOKEN_SCOPE'] });
    expect(failed.created).toHaveLength(3);
    lab.clearFaults();

    for (const path of ['plane/pulls$', 'plane/git/refs$'])
      lab.fault({ service: 'github', method: 'POST', path, status: 502, after: true, times: 1 });
    const { all, stdout } = await succeed(lab, `workload add ${SHOP} --register`);
    lab.clearFaults();
    expect(all).toMatch(/prod +default +follows main +k8s/);
    expect(stdout).toMatch(/Registering gives up.*no promotion.*administer the control plane/);
    expect(stdout).toContain(
      `1. https://github.com/${SHOP}/pull/1 (into main, already open, optional)`,
    );

    const again = await unchanged(`workload add ${SHOP} --register`);
    const bases = [...CHAIN, 'main'].map((base) => `${PLANE} ${base} open`);
    expect(listed(again)).toEqual([`${SHOP} main open`, ...bases]);
    expect(again.environments.map(({ name }: any) => name)).toEqual(CHAIN);
    expect(await pullsOf(lab, PLANE)).toHaveLength(4);
  });

  test("refuses to replace the proposal of another repository's Workload of that name", async () => {
    const OTHER = 'lab-user/outlet';
    const main = { 'k8s/app.yaml': DEPLOYMENT, 'workload/shop.yaml': workloadFile(OTHER) };
    await lab.setRepository({ name: OTHER, branches: { main } });
    const { number } = (await pullsOf(lab, PLANE)).find(({ base }) => base === 'main')!;

    const result = await unchanged(`workload add ${OTHER} --register`);

    expect(result).toMatchObject({ exitCode: 3, errors: ['PROPOSAL_CONFLICT'] });
    expect(result.said).toContain(`${PLANE}/pull/${number} adds ${SHOP}`);
  });

  test('proposes a closed pull request again, and keeps a branch that someone added to', async () => {
    const pulls = await pullsOf(lab, PLANE);
    const [dev, stage] = ['dev', 'stage'].map((base) => pulls.find((one) => one.base === base)!);
    await commitTo(lab, PLANE, stage!.head, { 'notes.txt': 'Ours' });
    for (const { number } of [dev!, stage!])
      await lab.github('PATCH', `/repos/${PLANE}/pulls/${number}`, { state: 'closed' });

    await succeed(lab, `workload add ${SHOP} --register`);

    const heads = (await pullsOf(lab, PLANE)).map(({ head }) => head);
    expect(heads).toEqual(expect.arrayContaining([dev!.head, `${stage!.head}-2`]));
    expect(await lab.files({ repository: PLANE, branch: stage!.head })).toHaveProperty([
      'notes.txt',
    ]);
  });

  test('names an earlier pull request that is not part of this run, and leaves it open', async () => {
    const head = 'kalypso/workload-shop/qa-0123456789';
    const { body } = await lab.github('GET', `/repos/${PLANE}/commits/dev`);
    for (const branch of ['qa', head])
      await lab.github('POST', `/repos/${PLANE}/git/refs`, {
        ref: `refs/heads/${branch}`,
        sha: body.sha,
      });
    await commitTo(lab, PLANE, head, { 'policy.txt': 'Earlier' });
    const { body: pull } = await lab.github('POST', `/repos/${PLANE}/pulls`, {
      title: 'Earlier',
      head,
      base: 'qa',
    });

    const { all } = await succeed(lab, `workload add ${SHOP} --register`);

    expect(all.match(/\S+(?= is from an earlier run)/g)).toEqual([pull.html_url]);
    expect(await pullsOf(lab, PLANE)).toHaveLength(5);
    await lab.github('PATCH', `/repos/${PLANE}/pulls/${pull.number}`, { state: 'closed' });
  });

  test('closes a proposal that it replaces, unless someone has committed to it', async () => {
    const { head } = (await pullsOf(lab, PLANE)).find(({ base }) => base === 'main')!;
    await succeed(lab, `workload add ${SHOP} --register --workspace retail`);
    const open = await pullsOf(lab, PLANE);
    expect(open).toHaveLength(4);
    expect(open.map((one) => one.head)).not.toContain(head);

    await commitTo(lab, PLANE, open.find(({ base }) => base === 'main')!.head, {
      'notes.txt': 'Ours',
    });
    const refused = await unchanged(`workload add ${SHOP} --register --workspace other`);
    expect(refused).toMatchObject({ exitCode: 3, errors: ['PROPOSAL_CONFLICT'] });
  });

  test('reaches every environment once merged and promoted, and then has nothing to propose', async () => {
    for (const repository of [SHOP, PLANE]) await merge(lab, repository, 'squash');
    const team = await lab.files({ repository: SHOP, branch: 'main' });
    expect(team['workload/shop.yaml']).toMatch(/- name: \S*prod\n/);
    expect((await unchanged(`workload add ${SHOP} --register`)).pullRequests).toEqual([]);
    expect(await unchanged(`workload add ${SHOP}`)).toMatchObject({
      exitCode: 0,
      registered: true,
      pullRequests: [],
    });
    const { sha } = (await lab.github('GET', `/repos/${PLANE}/commits/main`)).body;
    for (const branch of CHAIN) {
      const pinned = (await lab.files({ repository: PLANE, branch }))['base-repo.yaml']!;
      await commitTo(lab, PLANE, branch, { 'base-repo.yaml': pinned.replace(/[0-9a-f]{40}/, sha) });
    }

    const { environments, findings } = await report(lab, 'preview --workload shop');

    expect(findings).toEqual([]);
    expect(
      environments.flatMap((one: any) => one.assignments.map((a: any) => a.target)).sort(),
    ).toEqual(['shop-prod', 'shop-test', 'shop-uat']);
    const file = (await lab.files({ repository: SHOP, branch: 'main' }))['workload/shop.yaml']!;
    expect(file.startsWith(workloadFile(SHOP))).toBe(true);
  });

  test('names the branch from which a workload is registered', async () => {
    const { sha } = (await lab.github('GET', `/repos/${SHOP}/commits/main`)).body;
    await lab.github('POST', `/repos/${SHOP}/git/refs`, { ref: 'refs/heads/v2', sha });

    const { errors, said } = await unchanged(`workload add ${SHOP} --register --branch v2`);

    expect(errors).toEqual(['WORKLOAD_UNUSABLE']);
    expect(said).toMatch(/from the branch main\..*change the branch in .*workloads\/shop\.yaml/s);
  });

  test('warns of configuration that pods need and would not get, until its remedy is followed', async () => {
    const reading = (key: string) => ({
      valueFrom: { configMapKeyRef: { name: 'platform-config', key } },
    });
    const env = ['GREETING', 'REGION'].map(reading);
    const spec = { template: { spec: { containers: [{ env }] } } };
    await commitTo(lab, SHOP, 'main', {
      'k8s/app.yaml': `${DEPLOYMENT}spec: ${JSON.stringify(spec)}\n`,
    });

    const { all } = await succeed(lab, `workload add ${SHOP} --register`);
    expect(all).toMatch(/cannot start in prod, where platform-config lacks (GREETING, )?REGION\./);

    const [command] = /kubectl create configmap .*\.yaml/.exec(all)!;
    const { stdout } = await lab.run('bash', ['-euc', `${command}; cat shop-config.yaml`]);
    for (const branch of CHAIN) await commitTo(lab, PLANE, branch, { 'shop-config.yaml': stdout });
    expect((await unchanged(`workload add ${SHOP} --register`)).said).not.toContain('cannot start');
  });

  test("needs a yes to give a retired workload's name, and so its data, to another repository", async () => {
    const [FIRST, SECOND] = ['lab-user/ledger', 'lab-org/ledger'];
    for (const name of [FIRST, SECOND])
      await commitTo(lab, name, 'main', { 'app.yaml': DEPLOYMENT });
    const path = 'workloads/ledger.yaml';
    const sample = (await lab.files({ repository: PLANE, branch: 'main' }))[
      'workloads/sample.yaml'
    ]!;
    await commitTo(lab, PLANE, 'main', { [path]: sample.replace(PLANE, FIRST) });
    await commitTo(lab, PLANE, 'main', { [path]: null });

    const refused = await unchanged(`workload add ${SECOND} --register`);

    expect(refused).toMatchObject({ exitCode: 3, errors: ['NOT_CONFIRMED'] });
    expect(refused.said).toContain(`${FIRST} once had the name ledger`);
    await succeed(lab, `workload add ${FIRST} --register`);
    for (const { number } of await pullsOf(lab, PLANE))
      await lab.github('PATCH', `/repos/${PLANE}/pulls/${number}`, { state: 'closed' });
  });
});

describe('upgrade of the first release', () => {
  const [CI, CD] = ['ci', 'cd'].map((name) => `.github/workflows/${name}.yaml`) as [string, string];
  const ENVIRONMENT = '.github/workflows/check-promote.yaml';
  const names = { controlPlane: PLANE, gitops: GITOPS };
  const released = thisReleaseFolder('control-plane/main', names);
  const onMain = () => lab.files({ repository: PLANE, branch: 'main' });
  const REWRITTEN = 'name: ci\non: push\njobs: {}\n';

  test('needs the workflow scope, and says so', async () => {
    const GITHUB_TOKEN = lab.addToken({ scopes: ['repo'] });
    const result = await unchanged('upgrade', { env: { GITHUB_TOKEN } });
    expect(result.exitCode).toBe(3);
    expect(result.said).toContain('lacks the scope workflow');
  });

  test('replaces, merges and lists, and overwrites no edit', async () => {
    const edit = (text: string) => text.replace('\nname: ', '\n# Ours.\nname: ');
    await commitTo(lab, PLANE, 'main', {
      [CI]: REWRITTEN,
      [CD]: edit((await onMain())[CD]!),
      'templates/argocd.yaml': null,
    });
    const binding =
      'apiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRoleBinding\nmetadata: { name: all }\n';
    await commitTo(lab, 'lab-user/shop', 'main', { 'k8s/binding.yaml': binding });

    const result = await report(lab, 'upgrade');

    expect(listed(result).at(0)).toBe(`${GITOPS} main`);
    expect(listed(result).at(-1)).toBe(`${PLANE} main`);
    expect(result.pullRequests.at(-1).note).toMatch(
      /confined.*\$administrators.*refused: shop-test in dev/,
    );
    expect(result.left.map((one: any) => `${one.path} ${one.reason}`)).toEqual([
      `${CI} conflict`,
      'templates/argocd.yaml deleted',
    ]);
    expect(await readWorkFile(lab, result.left[0].released)).toBe(released[CI]);
    expect(listed(await unchanged('upgrade'))).toEqual(
      listed(result).map((one: string) => `${one} open`),
    );

    // The team takes one change back inside the pull request, which a squash then hides.
    const { head } = (await pullsOf(lab, PLANE)).find(({ base }) => base === 'main')!;
    const flux = released['templates/flux.yaml']!.replace('        wait: true\n', '');
    await commitTo(lab, PLANE, head, { 'templates/flux.yaml': flux });
    await merge(lab, PLANE, 'squash');
    await merge(lab, GITOPS, 'merge');

    expect(await onMain()).toMatchObject({
      [CI]: REWRITTEN,
      [CD]: edit(released[CD]!),
      'templates/flux.yaml': flux,
    });
    expect(await onMain()).not.toHaveProperty(['templates/argocd.yaml']);
    const gitops = await lab.files({ repository: GITOPS, branch: 'main' });
    expect(gitops).toMatchObject(thisReleaseFolder('gitops/main', names));
    expect(gitops).toHaveProperty(['.github/workflows/health-gate.yaml']);
    for (const environment of CHAIN) {
      expect((await lab.files({ repository: GITOPS, branch: environment }))[ENVIRONMENT]).toBe(
        thisReleaseFolder('gitops/environment', { ...names, environment })[ENVIRONMENT],
      );
    }
    expect((await unchanged('upgrade')).pullRequests).toEqual([]);
  });

  test("mends a fork's addresses and stale pin, and leaves its own workflows", async () => {
    const FORK = 'lab-user/fork';
    const main = await onMain();
    const dev = await lab.files({ repository: PLANE, branch: 'dev' });
    await lab.setRepository({
      name: FORK,
      branches: {
        main: {
          ...main,
          [CI]: REWRITTEN,
          'templates/flux.yaml': null,
          '.github/kalypso-bootstrap.json': null,
          '.environments/stage.yaml': null,
          '.environments/prod.yaml': null,
        },
      },
    });
    const { sha } = (await lab.github('GET', `/repos/${FORK}/commits/main`)).body;
    await commitTo(lab, FORK, 'main', { 'templates/flux.yaml': main['templates/flux.yaml']! });
    await commitTo(lab, FORK, 'dev', {
      ...dev,
      'base-repo.yaml': dev['base-repo.yaml']!.replace(/[0-9a-f]{40}/, sha),
    });
    await lab.setRepository({
      name: `${FORK}-gitops`,
      branches: { main: { 'README.md': 'Ours' }, dev: { [ENVIRONMENT]: REWRITTEN } },
    });
    const flags = `--control-plane-repo ${FORK} --gitops-repo ${FORK}-gitops --environments dev`;

    const result = await report(lab, `upgrade ${flags}`);

    expect(listed(result)).toEqual([`${FORK} dev`, `${FORK} main`]);
    expect(result.pullRequests[0].note).toContain('moves the pin');
    expect(result.left).toEqual(
      expect.arrayContaining(
        [CI, ENVIRONMENT].map((path) => expect.objectContaining({ path, reason: 'foreign' })),
      ),
    );
    await merge(lab, FORK, 'merge');
    const { findings, environments } = await report(lab, `preview ${FORK}`);
    // The fork declares only dev, and the shop also has targets for stage and prod.
    expect(findings.filter(({ rule }: any) => rule !== 'target-environment')).toEqual([]);
    expect(environments[0].gitops.repository).toBe(`${FORK}-gitops`);
  });
});
