import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from '@jest/globals';
import { parse } from 'yaml';
import { eventually } from '../lab/eventually.js';
import { kubectlOn, membersBecome, mergeProposal, SAMPLE } from './members.js';
import { attempt, CONTROL_PLANE, entryWith, expectExit, GITOPS, INSTALL } from './ownership.js';
import { bootstrap, cdktf, IS_THOROUGH, readWorkFile, report, sharedLab } from './support.js';
import { succeed, writeConfig, writesDuring } from './support.js';
import { merge } from './proposals.js';
import { ENTER, onTerminal } from './terminal.js';

const STAGED = 'stage-default-sample-web';
const CLAIM = `apiVersion: v1
kind: PersistentVolumeClaim
metadata: { name: data }
spec: { accessModes: [ReadWriteOnce], resources: { requests: { storage: 1Gi } } }
`;
const POLICIES = 'validatingadmissionpolicies,validatingadmissionpolicybindings --output name';
const thorough = IS_THOROUGH ? test : test.skip;

describe('members', () => {
  const lab = sharedLab();
  const east = kubectlOn(lab, 'east');
  const listed = async (key = 'members') => parse(await readWorkFile(lab, 'kalypso.yaml'))[key];
  const sampleUid = () =>
    east(`--namespace ${SAMPLE} get deployment sample --output jsonpath={.metadata.uid}`);
  const registered = async () =>
    Object.keys((await lab.snapshot()).github[GITOPS]!.variables).filter((one) =>
      /MEMBER/.test(one),
    );
  let front: string;
  let add: string;
  let before: string;

  beforeAll(async () => {
    await lab.enablePullRequests();
    await Promise.all([
      lab.addCluster({ name: 'east' }),
      succeed(lab, `${INSTALL} --environments dev,stage`),
    ]);
    front = await lab.startKubernetesFront({ cluster: 'east' });
    add = `member add east-1 --env dev,stage --member-context ${front}`;
  });

  test('a failed add is rolled back, and its token reaches no output or record', async () => {
    lab.fault({ service: 'github', method: 'POST', path: 'gitops/actions/variables', status: 403 });
    const failed = await bootstrap(lab, `${add} --verbose`).finally(() => lab.clearFaults());
    expect(failed.exitCode).toBe(1);
    expect(failed.all).toContain('rollback --member east-1');
    const folder = join(lab.dir, '.kalypso/kalypso/members/east-1');
    const files = (await readdir(folder, { recursive: true })).filter((one) =>
      /\.(json|yaml|tf)$/.test(one),
    );
    const texts = await Promise.all(files.map((one) => readFile(join(folder, one), 'utf8')));
    const undone = await bootstrap(lab, 'rollback --verbose');

    expect(undone).toMatchObject({ exitCode: 0 });
    expect(await east('get namespaces,crds,clusterrolebindings')).not.toMatch(/flux|kalypso/);
    expect(await east(`get ${POLICIES}`)).toBe('');
    expect(files).toContain('last-run.json');
    const token = lab.env.KALYPSO_MEMBER_TOKEN;
    for (const text of [failed.all, undone.all, ...texts]) {
      expect(text).not.toContain(token);
      expect(text).not.toContain(btoa(token));
    }
  });

  test('a member waits for its folder, runs the sample once merged, and a rerun writes nothing', async () => {
    await succeed(lab, add);
    await membersBecome(lab, [{ state: 'waiting', reached: true }, { state: 'waiting' }]);
    const commit = await mergeProposal(lab, GITOPS, 'dev', 'default/sample-web/reconciler.yaml');
    await membersBecome(lab, [{ environment: 'dev', state: 'ok', commit }, { state: 'waiting' }]);

    expect(await east(`--namespace ${SAMPLE} get deployment sample`)).toContain('1/1');
    expect(await registered()).toEqual(['KALYPSO_MEMBER_EAST_1']);
    const again = async () =>
      expect(await report(lab, add)).toMatchObject({ exitCode: 0, changed: false });
    const writes = await writesDuring(lab, again);
    // The checks probe the token with an empty status, and Flux reports all the time.
    expect(writes.filter((one) => !one.includes('/statuses/'))).toEqual([]);
  });

  test('a root sync that was deleted is named by status, and up restores it', async () => {
    await east('--namespace flux-system delete kustomization kalypso-east-1-dev');
    const broken = await report(lab, 'status');
    expect(broken.exitCode).toBe(4);
    expect(broken.said).toMatch(/kalypso-east-1-dev does not exist.*up` restores/);

    await succeed(lab, 'up --member east-1');
    await membersBecome(lab, [{ state: 'ok' }, { state: 'waiting' }]);
  });

  test('so are its admission policy and an alert, and a suspended alert is named and left', async () => {
    const suspend = (is: boolean) =>
      east(
        `--namespace flux-system patch alert kalypso-east-1-dev.cause --type merge --patch {"spec":{"suspend":${is}}}`,
      );
    await suspend(true);
    await membersBecome(lab, [
      { state: 'stopped', message: 'Alert kalypso-east-1-dev.cause is suspended.' },
      { state: 'waiting' },
    ]);
    await suspend(false);

    const [policy, alert] = [
      'validatingadmissionpolicybinding kalypso-member-east-1',
      '--namespace flux-system alert kalypso-east-1-dev.member',
    ];
    for (const object of [policy, alert]) await east(`delete ${object}`);
    await membersBecome(lab, [
      { message: 'Alert kalypso-east-1-dev.member does not exist.' },
      { message: 'ValidatingAdmissionPolicyBinding kalypso-member-east-1 does not exist.' },
    ]);
    expect((await report(lab, 'status')).exitCode).toBe(4);

    await succeed(lab, 'up --member east-1');
    for (const object of [policy, alert]) expect(await east(`get ${object}`)).toContain('east-1');
  });

  test('an AKS cluster is attached, and its missing cluster type is proposed once', async () => {
    lab.addAksCluster({ name: 'west', resourceGroup: 'fleet', cluster: 'east' });
    const west = 'member add west --env dev --cluster-type edge --member-cluster fleet/west';

    expect(await report(lab, west)).toMatchObject({
      exitCode: 0,
      pullRequests: [{ base: 'dev', isNew: true }],
    });
    await merge(lab, CONTROL_PLANE, 'merge');
    expect(await report(lab, west)).toMatchObject({ changed: false, pullRequests: [] });
    const files = await lab.files({ repository: CONTROL_PLANE, branch: 'dev' });
    expect(parse(files['cluster-types/edge.yaml']!).spec.reconciler).toBe('flux');

    expect(await attempt(lab, 'member remove west')).toMatchObject({ exitCode: 0, kept: [] });
    expect(await east(`get ${POLICIES}`)).not.toContain('west');
    expect(await east('--namespace flux-system get deployments,secrets')).toMatch(
      /source-controller.*gh-repo-secret/s,
    );
  });

  test("a member that is out of reach blocks neither the control plane's own, nor its reports", async () => {
    lab.fault({ service: 'kubernetes', path: '.', status: 401 });
    const own = { name: 'home', environments: ['stage'], kubeContext: 'lab' };
    const config = parse(await readWorkFile(lab, 'kalypso.yaml'));
    await writeConfig(lab, { ...config, members: [...config.members, own] });
    const outcome = await report(lab, 'up');
    const { members } = await report(lab, 'member list');
    const removal = await attempt(lab, 'member remove east-1');
    lab.clearFaults();

    expect(outcome).toMatchObject({
      exitCode: 1,
      members: [
        { name: 'east-1', changed: false, errors: [{ code: 'CLUSTER_FORBIDDEN' }] },
        { name: 'home', changed: true, errors: [] },
      ],
    });
    expect(members[0]).toMatchObject({ name: 'east-1', state: 'ok', reached: false });
    expectExit(removal, 3, 'CLUSTER_FORBIDDEN');
    expect((await listed())[1]).toMatchObject({ flux: { install: false }, createSecret: false });
    expectExit(await attempt(lab, 'plan --detailed-exitcode'), 0);
  });

  thorough(
    'on a terminal, one question covers all members, and one new token reaches each',
    async () => {
      const token = lab.addToken({ permissions: { contents: 'read', statuses: 'write' } });
      const run = onTerminal(lab, 'up', { KALYPSO_MEMBER_TOKEN: token });
      await run.answer('Apply this to the members?', ENTER);

      expect(await run.exitCode()).toBe(0);
      expect(run.screen()).toMatch(/Member east-1:.*Member home:/s);
      expect(run.screen()).not.toContain(token);
      const stored =
        '--namespace flux-system get secret kalypso-member-east-1 --output jsonpath={.data}';
      expect(await east(stored)).toContain(btoa(token));
      await succeed(lab, 'up');
    },
  );

  thorough('cdktf and an export take turns on the state of a member', async () => {
    const diff = await cdktf(lab, ['diff', 'kalypso-member-east-1', '--no-color']);
    expect(diff.all).toContain('No changes.');
    await succeed(lab, 'export --out exported');
    const env = { ...lab.env, KUBE_CONFIG_PATH: lab.env.KUBECONFIG };
    const terraform = lab.run({ cwd: join(lab.dir, 'exported/members/east-1'), env });
    const state = join(lab.dir, '.kalypso/kalypso/members/east-1/terraform.tfstate');
    await terraform`terraform init -input=false -backend-config=path=${state}`;
    await terraform`terraform fmt -check -recursive`;
    await terraform`terraform plan -input=false -detailed-exitcode`;
  });

  test('removing a member keeps its workloads and what they need', async () => {
    before = await sampleUid();
    // Someone has edited the sync so that deleting it would prune.
    await east(
      '--namespace flux-system patch kustomization kalypso-east-1-dev --type merge --patch {"spec":{"deletionPolicy":"Delete"}}',
    );
    const removal = await attempt(lab, 'member remove east-1');

    expectExit(removal, 0);
    expect(removal.kept).toEqual(entryWith('Helm release flux', SAMPLE));
    expect(removal.kept).toEqual(entryWith(`workload ${SAMPLE}`, 'goes on running'));
    expect(removal.kept).toEqual(entryWith('Secret', SAMPLE));
    expect(removal.kept).toEqual(entryWith('admission policy binding kalypso-member-east-1'));
    expect(await east(`get ${POLICIES}`)).toMatch(/policy\..*east-1.*policybinding\..*east-1/s);
    expect(await east('--namespace flux-system get kustomizations')).not.toContain('east-1');
    expect(await registered()).toEqual(['KALYPSO_MEMBER_HOME']);
    expect(await listed()).toMatchObject([{ name: 'home' }]);
    expect(await listed('removedMembers')).toMatchObject([{ name: 'east-1', kubeContext: front }]);
    expect((await report(lab, 'member list')).warnings).toEqual(['MEMBER_REMOVED']);
  });

  test("up rotates a removed member's token, also where only the working folder remembers it", async () => {
    const { removedMembers, ...rest } = parse(await readWorkFile(lab, 'kalypso.yaml'));
    await writeConfig(lab, rest);
    expect((await report(lab, 'member list')).warnings).toEqual(['MEMBER_REMOVED']);
    const up = (token: string, command = 'up') =>
      report(lab, `${command} --member east-1`, { env: { KALYPSO_MEMBER_TOKEN: token } });
    expect(await up(lab.env.KALYPSO_SCHEDULER_TOKEN)).toMatchObject({
      exitCode: 3,
      errors: ['GITHUB_TOKEN_INVALID'],
    });

    const token = lab.addToken({ permissions: { contents: 'read', statuses: 'write' } });
    expect(await up(token, 'plan --detailed-exitcode')).toMatchObject({ exitCode: 5 });
    expect(await up(token)).toMatchObject({ exitCode: 0, changed: true });
    const stored = await east('--namespace flux-system get secrets --output jsonpath={..password}');
    expect(new Set(stored.split(' '))).toEqual(new Set([btoa(token)]));
    expect(await up(token)).toMatchObject({ exitCode: 0, changed: false });
    expect(await listed('removedMembers')).toEqual(removedMembers);
    const shared = await attempt(lab, 'up --no-members', {
      env: { KALYPSO_SCHEDULER_TOKEN: token },
    });
    expectExit(shared, 3, 'GITHUB_TOKEN_INVALID');
    expect(shared.said).toContain('that the member east-1 holds');
    expect(await registered()).toEqual(['KALYPSO_MEMBER_HOME']);
  });

  test('what was kept is ours again when the member returns', async () => {
    await succeed(lab, add);

    expect((await listed())[1]).toEqual(expect.not.objectContaining({ createSecret: false }));
    expect(await listed('removedMembers')).toBeUndefined();
    expect(await sampleUid()).toBe(before);
  });

  test("--delete-workloads needs a yes, and keeps a namespace that holds the team's objects", async () => {
    await mergeProposal(lab, GITOPS, 'stage', 'default/sample-web/reconciler.yaml');
    await membersBecome(lab, [{ state: 'ok' }, { state: 'ok' }, { state: 'ok' }]);
    await east(`--namespace ${SAMPLE} create secret generic by-hand --from-literal=a=b`);
    expectExit(await attempt(lab, 'member remove east-1 --delete-workloads'), 3, 'NOT_CONFIRMED');
    const removal = await attempt(lab, 'member remove east-1 --delete-workloads --yes');

    expectExit(removal, 0);
    expect(removal.kept.filter((line) => !line.startsWith('admission policy'))).toEqual([
      `namespace ${SAMPLE}: it holds secrets/by-hand`,
    ]);
    expect(await east('get namespaces')).not.toMatch(/flux-system|stage-/);
    await eventually(async () =>
      expect(await east(`--namespace ${SAMPLE} get deployments`)).toBe(''),
    );
    await east(`--namespace ${SAMPLE} get secret by-hand`);
  });

  test('--delete-workloads names the workloads that it cannot prove ours, and keeps them', async () => {
    await succeed(lab, add);
    await membersBecome(lab, [{ state: 'ok' }, { state: 'ok' }, { state: 'ok' }]);
    await succeed(lab, 'member add east-1 --env dev --yes');
    await east(
      `--namespace flux-system annotate kustomization ${SAMPLE} kustomize.toolkit.fluxcd.io/prune=disabled`,
    );
    const removal = await attempt(lab, 'member remove east-1 --delete-workloads --yes');

    expectExit(removal, 0);
    expect(removal.kept).toEqual(entryWith(`workload ${SAMPLE}`, 'not to prune'));
    expect(removal.kept).toEqual(
      entryWith('workload stage-default-sample-web', 'kalypso-east-1-stage is gone'),
    );
    expect(await east('get deployments --all-namespaces')).toMatch(/dev-default.*stage-default/s);
    expect(await east('--namespace flux-system get gitrepositories')).toContain(SAMPLE);
  });

  test('another name takes over what a removed member has left, and is removed in two steps', async () => {
    await succeed(lab, 'member add heir --env stage --member-context east');
    await eventually(async () =>
      expect(await east(`get namespace ${STAGED} --show-labels`)).toContain('kalypso-heir-stage'),
    );
    const branches = { 'kalypso/sample': { 'manifests/claim.yaml': CLAIM } };
    await lab.setRepository({ name: CONTROL_PLANE, branches });
    await succeed(lab, 'member remove heir');
    // The kept workload still follows its repository.
    await eventually(() => east(`--namespace ${STAGED} get persistentvolumeclaim data`), 120);
    const removal = await attempt(lab, 'member remove heir --delete-workloads --yes');

    expectExit(removal, 0);
    expect(removal.announced).toContain(`volume claim data in ${STAGED}`);
    expect(removal.removed).toContain(`namespace ${STAGED}`);
    expect(await east('get namespaces')).not.toContain(STAGED);
    expect(await east(`--namespace ${SAMPLE} get deployments`)).toContain('sample');
  });

  test('env remove names the workload that stays on a former member', async () => {
    const removal = await attempt(lab, 'env remove dev');

    expectExit(removal, 0);
    expect(removal.kept).toEqual(entryWith(`workload ${SAMPLE} on east-1`));
  });

  test('destroy removes the members in the same plan, and then the Flux that one of them used', async () => {
    const outcome = await attempt(lab, 'destroy --delete-workloads --yes');

    expectExit(outcome, 0);
    expect(outcome.announced).toMatch(
      /Member home:.*namespace stage-default-sample-web.*Helm release flux/s,
    );
    expect(outcome.kept).toEqual(entryWith('east-1: Secret', SAMPLE));
    expect(await registered()).toEqual([]);
    expect(await kubectlOn(lab, 'lab')('get namespaces')).not.toMatch(/flux-system|stage|kalypso/);
  });
});
