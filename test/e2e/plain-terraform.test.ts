/** What an export does by itself, where the runner would otherwise step in. */
import { appendFile, copyFile, mkdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from '@jest/globals';
import { execaSync } from 'execa';
import { moduleAt } from './stacks.js';
import { sharedLab, succeed, writeConfig, writesDuring } from './support.js';

const [CONTROL_PLANE, GITOPS] = ['lab-org/kalypso-control-plane', 'lab-org/kalypso-gitops'];
const ONLY_THE_CLUSTER = ['plan', '-target=data.kubernetes_namespace_v1.kube_system'];
const lab = sharedLab();
const moduleWith = (env: object) => moduleAt(lab, 'module', 'terraform', env);

const CONFIG = {
  cluster: { kubeContext: 'lab' },
  github: { org: 'lab-org' },
  repositories: { create: true, visibility: 'public' },
  flux: { install: false },
  scheduler: { install: false },
};

beforeAll(async () => {
  await writeConfig(lab, CONFIG);
  await succeed(lab, 'export --out module');
  await moduleWith({}).run('init');
});

describe('the kubeconfig', () => {
  const reads = async (env: object) =>
    expect((await moduleWith(env).run(...ONLY_THE_CLUSTER)).stdout).toMatch(
      /kube_system: Read complete/,
    );

  test.each(['KUBE_CONFIG_PATH', 'KUBE_CONFIG_PATHS'])('is found by %s', (name) =>
    reads({ [name]: lab.env.KUBECONFIG }),
  );

  test('is found in the home folder, unless the variable is empty', async () => {
    const folder = join(lab.env.HOME!, '.kube');
    await mkdir(folder, { recursive: true });
    await copyFile(lab.env.KUBECONFIG, join(folder, 'config'));
    try {
      await reads({});
      await reads({ KUBE_CONFIG_PATH: lab.env.KUBECONFIG, TF_VAR_kubeconfig_paths: '[]' });
    } finally {
      await rm(join(folder, 'config'));
    }
  });

  test('that is named by a file and by KUBE_CONFIG_PATHS fails the plan, since Helm alone follows that', async () => {
    const other = join(lab.dir, 'other-kubeconfig');
    await copyFile(lab.env.KUBECONFIG, other);
    const env = {
      TF_VAR_kubeconfig_paths: JSON.stringify([lab.env.KUBECONFIG]),
      KUBE_CONFIG_PATHS: other,
    };
    await expect(moduleWith(env).run(...ONLY_THE_CLUSTER)).rejects.toThrow(
      'Unset KUBE_CONFIG_PATHS',
    );
  });

  test('may get new contents between a plan and its apply', async () => {
    const file = join(lab.dir, 'renewed-kubeconfig');
    await copyFile(lab.env.KUBECONFIG, file);
    const module = moduleWith({ TF_VAR_kubeconfig_paths: JSON.stringify(['/no/such/file', file]) });
    await module.run('plan', '-target=terraform_data.cluster_identity', '-out=saved');
    await appendFile(file, '\n# Renewed\n');
    expect((await module.run('apply', 'saved')).stdout).toContain('1 added');
  });

  // With no network at all, so that a fault cannot reach whatever listens on this machine's port 80.
  const canIsolate = !execaSync({ reject: false })`unshare --map-root-user --net true`.failed;
  (canIsolate ? test : test.skip).each([
    {},
    { KUBE_CONFIG_PATH: '/no/such/file' },
    { KUBE_CONFIG_PATHS: '/no/such/file' },
    { TF_VAR_kubeconfig_paths: '["/no/such/file"]' },
  ])('that is missing with %j is an error, and localhost is not tried', async (env) => {
    const options = { cwd: moduleWith({}).cwd, env: { ...lab.env, ...env }, reject: false };
    const { exitCode, stderr } = await lab.run(
      options,
    )`unshare --map-root-user --net terraform ${ONLY_THE_CLUSTER} -no-color`;
    expect(stderr).toContain('Name a kubeconfig that reaches the cluster');
    expect(stderr).not.toContain('localhost');
    expect(exitCode).toBe(1);
  });
});

describe('after a failed run', () => {
  const module = () => moduleWith({ KUBE_CONFIG_PATH: lab.env.KUBECONFIG });
  const gitops = 'module.gitops_contents.module';
  const RECORDS = [
    `${gitops}.token_ownership.terraform_data.record["CONTROL_PLANE_TOKEN"]`,
    `${gitops}.promoted_ownership.terraform_data.record["promoted"]`,
    'module.environment_dev.module.settings_ownership.terraform_data.record["dev"]',
  ].map((address) => `-replace=${address}`);

  beforeAll(async () => {
    const refused = { service: 'github', status: 403 } as const;
    lab.fault({ ...refused, method: 'PUT', path: '/actions/secrets/|/environments/' });
    lab.fault({ ...refused, method: 'POST', path: '/labels' });
    await expect(module().apply()).rejects.toThrow('403');
    lab.clearFaults();
    const secrets = { CONTROL_PLANE_TOKEN: 'theirs' };
    await lab.setRepository({ name: GITOPS, secrets, labels: ['promoted'] });
    const environments = { dev: { reviewers: ['lab-user'] } };
    await lab.setRepository({ name: CONTROL_PLANE, environments });
  });

  test.each([0, 1, 2])('what someone has made since fails the plan (%i)', async (left) => {
    const others = RECORDS.filter((_, index) => index !== left);
    const applying = () =>
      expect(module().run('apply', '-auto-approve', ...others)).rejects.toThrow(
        'This would overwrite what someone made after a failed run',
      );
    expect(await writesDuring(lab, applying)).toEqual([]);
  });

  test('replacing the stale records finishes it, and leaves theirs alone', async () => {
    await module().run('apply', '-auto-approve', ...RECORDS);
    const { github } = await lab.snapshot();
    expect(github[GITOPS]).toMatchObject({
      secrets: { CONTROL_PLANE_TOKEN: 'theirs' },
      labels: { promoted: { color: 'ededed' } },
    });
    expect(github[CONTROL_PLANE]!.environments.dev!.reviewers).toHaveLength(1);
    expect((await module().settle()).stdout).not.toContain('Warning');
  });

  test('a new environment whose reviewers GitHub would drop is neither linked nor declared', async () => {
    lab.setAccount({ login: 'outsider' });
    lab.addTeam({ org: 'lab-org', slug: 'release' });
    const environments = ['dev', { name: 'prod', reviewers: ['outsider', 'lab-org/release'] }];
    await writeConfig(lab, { ...CONFIG, environments });
    await succeed(lab, 'export --out module');
    await module().run('init');
    const refusal = await module().apply().catch(String);
    for (const name of ['outsider', 'lab-org/release'])
      expect(refusal).toContain(`${name} cannot read`);
    const link = async () =>
      (await lab.snapshot()).github[CONTROL_PLANE]!.environments.dev!.variables.NEXT_ENVIRONMENT;
    expect(await link()).toBeUndefined();
    const main = await lab.files({ repository: CONTROL_PLANE, branch: 'main' });
    expect(main).not.toHaveProperty(['.environments/prod.yaml']);

    await lab.setRepository({
      name: CONTROL_PLANE,
      collaborators: { outsider: 'read' },
      teams: { release: 'read' },
    });
    await module().apply();
    expect(await link()).toBe('prod');
  });

  test('a secret that was ours, and could not be made again, is not overwritten either', async () => {
    const secret = `/repos/${GITOPS}/actions/secrets/CONTROL_PLANE_TOKEN`;
    await lab.github('DELETE', secret);
    await module().run('apply', '-auto-approve', RECORDS[0]!);
    await lab.github('DELETE', secret);
    lab.fault({ service: 'github', status: 403, method: 'PUT', path: '/actions/secrets/' });
    await expect(module().apply()).rejects.toThrow('403');
    lab.clearFaults();

    await lab.setRepository({ name: GITOPS, secrets: { CONTROL_PLANE_TOKEN: 'theirs' } });
    await expect(module().apply()).rejects.toThrow('This would overwrite what someone made');
  });
});
