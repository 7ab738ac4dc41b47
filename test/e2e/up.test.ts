import { mkdir, readdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { parse, parseAllDocuments } from 'yaml';
import { PROJECT, tool } from '../lab/tools.js';
import { plantBystanders } from './bystanders.js';
import { GATE_FILE } from './gated-chain.js';
import {
  bootstrap,
  cdktf,
  readWorkFile,
  report,
  resourcesInState,
  samplesArrive,
  sharedLab,
  succeed,
  withEdit,
  writesDuring,
} from './support.js';

const CONTROL_PLANE = 'lab-user/kalypso-control-plane';
const GITOPS = 'lab-user/kalypso-gitops';
const WORKFLOWS = ['cd', 'check-promote', 'ci'].map((name) => `.github/workflows/${name}.yaml`);

describe('everything new, on a Free account', () => {
  const lab = sharedLab();
  let output = '';
  let firstWrites: string[] = [];
  let expectBystandersUnchanged: () => Promise<void>;

  async function clone(repository: string, branch: string) {
    const folder = join(lab.dir, 'clones', repository, branch);
    await lab.run`git clone --quiet --branch ${branch} https://github.com/${repository} ${folder}`;
    const { stdout } = await lab.run`git -C ${folder} ls-files`;
    return stdout.split('\n');
  }

  test('npm run bootstrap creates the cluster and both repositories, and verifies them', async () => {
    // Notes the command line of every Terraform that is started.
    const spies = join(lab.dir, 'spies');
    await mkdir(spies);
    const spy = `#!/bin/sh\necho "$@" >> ${spies}/arguments\nexec ${tool('terraform')} "$@"\n`;
    await writeFile(join(spies, 'terraform'), spy, { mode: 0o755 });
    const env = { ...lab.env, PATH: `${spies}:${lab.env.PATH}` };
    firstWrites = await writesDuring(lab, async () => {
      const flags = ['--create-cluster', '--create-repos', '--non-interactive', '--verbose'];
      const result = await lab.run({
        env,
        all: true,
      })`npm --prefix ${PROJECT} run bootstrap -- ${flags}`;
      output = result.all;
      expect(result.stdout).toContain('kalypso is running and in sync.');
    });

    await samplesArrive(lab, 'dev');
    const { azure, cluster } = await lab.snapshot();
    const aks: any = Object.values(azure).find(({ name }) => name === 'kalypso-cluster');
    expect(aks.identity.type).toBe('SystemAssigned');
    expect(aks.properties.agentPoolProfiles).toMatchObject([
      { count: 3, vmSize: 'Standard_DS2_v2' },
    ]);
    expect(Object.keys(cluster)).toEqual(
      expect.arrayContaining([
        'Deployment/flux-system/source-controller',
        'Deployment/kalypso-system/kalypso-scheduler-controller-manager',
        'Environment/kalypso-system/dev',
      ]),
    );
  });

  test('its output has Checks, Plan and Outside Terraform once, whatever the number of rounds', () => {
    expect(output.match(/^(Checks: started|Plan: started|Outside Terraform.*)$/gm)).toEqual([
      'Checks: started',
      'Plan: started',
      'Outside Terraform',
    ]);
    expect(output).toMatch(/^Create the namespace dev: done/m);
  });

  test('seeding starts before the cluster is there, and takes at most 45 writes', () => {
    const onGitHub = firstWrites.filter((write) => !write.includes('/subscriptions/'));
    expect(onGitHub.length).toBeLessThanOrEqual(45);
    const indexOf = (text: string) => firstWrites.findIndex((write) => write.includes(text));
    expect(indexOf('/contents/')).toBeLessThan(indexOf('/managedClusters/'));
  });

  test('the scheduler waits for the cluster, Flux and every seeded file', async () => {
    const made = (await resourcesInState(lab)).filter(({ mode }) => mode === 'managed');
    const address = ({ module, type, name }: any) => [module, type, name].filter(Boolean).join('.');
    const scheduler = made.find((resource) => address(resource) === 'helm_release.scheduler');
    const types = ['azurerm_kubernetes_cluster', 'github_repository_file', 'helm_release'];
    const earlier = made.filter((each) => each !== scheduler && types.includes(each.type));
    expect(new Set(earlier.map(({ type }) => type))).toEqual(new Set(types));
    expect(scheduler.instances[0].dependencies).toEqual(
      expect.arrayContaining(earlier.map(address)),
    );
  });

  test('clones hold the layout, and only the seed and sample branches beside it', async () => {
    expect(await clone(CONTROL_PLANE, 'main')).toEqual([
      '.environments/dev.yaml',
      ...WORKFLOWS,
      '.sourceignore',
      'README.md',
      ...['argocd', 'config', 'flux', 'namespace'].map((name) => `templates/${name}.yaml`),
      'workloads/sample.yaml',
    ]);
    expect(await clone(CONTROL_PLANE, 'dev')).toEqual([
      'README.md',
      'base-repo.yaml',
      'cluster-types/default.yaml',
      'configs/default.yaml',
      'gitops-repo.yaml',
      'scheduling-policies/sample.yaml',
    ]);
    expect(await clone(GITOPS, 'main')).toEqual([GATE_FILE, 'README.md']);
    expect(await clone(GITOPS, 'dev')).toEqual([WORKFLOWS[1], 'README.md']);

    const { github } = await lab.snapshot();
    const branches = (name: string) => Object.keys(github[name]!.refs).map((ref) => ref.slice(11));
    expect(branches(CONTROL_PLANE)).toEqual(['dev', 'kalypso/sample', 'kalypso/seed', 'main']);
    expect(branches(GITOPS)).toEqual(['dev', 'kalypso/seed', 'main']);
    expect(github[GITOPS]).toMatchObject({
      settings: { private: true },
      labels: { promoted: {} },
      secrets: { CONTROL_PLANE_TOKEN: lab.env.KALYPSO_PROMOTION_TOKEN },
    });
    const pin = parse(await readWorkFile(lab, `clones/${CONTROL_PLANE}/dev/base-repo.yaml`)).spec
      .commit;
    expect(await lab.files({ repository: CONTROL_PLANE, branch: pin })).toHaveProperty([
      'workloads/sample.yaml',
    ]);
  });

  test('every seeded object passes strict server-side validation', async () => {
    const kinds = new Set<string>();
    for (const branch of ['main', 'dev']) {
      const files = Object.entries(await lab.files({ repository: CONTROL_PLANE, branch }));
      const texts = files.filter(([path]) => path.endsWith('.yaml') && !WORKFLOWS.includes(path));
      const input = texts.map(([, text]) => text).join('---\n');
      await lab.run({
        input,
      })`kubectl create --namespace default --dry-run=server --validate=strict --filename -`;
      for (const document of parseAllDocuments(input)) kinds.add(document.get('kind') as string);
    }
    expect([...kinds].sort().join(' ')).toBe(
      'BaseRepo ClusterType ConfigMap Environment GitOpsRepo SchedulingPolicy Template WorkloadRegistration',
    );
    expect((await succeed(lab, `validate ${CONTROL_PLANE}`)).stdout).toBe('0 errors, 0 warnings.');
  });

  test('the workflows pass actionlint', async () => {
    const files = [
      ...WORKFLOWS.map((file) => `clones/${CONTROL_PLANE}/main/${file}`),
      `clones/${GITOPS}/main/${GATE_FILE}`,
      `clones/${GITOPS}/dev/${WORKFLOWS[1]}`,
    ];
    const { exitCode, all } = await lab.run({ reject: false, all: true })`actionlint ${files}`;
    expect({ exitCode, all }).toEqual({ exitCode: 0, all: '' });
  });

  test('no token is in a file other than state, on a command line or in verbose output', async () => {
    const { GITHUB_TOKEN, KALYPSO_SCHEDULER_TOKEN, KALYPSO_PROMOTION_TOKEN, ARM_CLIENT_SECRET } =
      lab.env;
    const entries = await readdir(lab.dir, { recursive: true, withFileTypes: true });
    const files = entries
      .filter((entry) => entry.isFile() && !entry.name.includes('.tfstate'))
      .map((entry) => join(entry.parentPath, entry.name))
      .filter((file) => !file.includes('/.terraform/providers/'));
    expect(files.map((file) => file.slice(lab.dir.length + 1))).toEqual(
      expect.arrayContaining([
        'spies/arguments',
        '.kalypso/kalypso/stack/main.tf.json',
        'KALYPSO.md',
        'kalypso.yaml',
      ]),
    );
    const all = [output, ...(await Promise.all(files.map((file) => readFile(file, 'utf8'))))].join(
      '\n',
    );
    for (const secret of [
      GITHUB_TOKEN,
      KALYPSO_SCHEDULER_TOKEN,
      KALYPSO_PROMOTION_TOKEN,
      ARM_CLIENT_SECRET,
    ]) {
      expect(all.includes(secret)).toBe(false);
      expect(all.includes(Buffer.from(secret).toString('base64'))).toBe(false);
    }
    expect(files.filter((file) => file.endsWith('.tfplan'))).toEqual([]);
    expect(await readWorkFile(lab, '.kalypso/kalypso/terraform.tfstate')).not.toContain(
      GITHUB_TOKEN,
    );
  });

  test('a second run, with AZURE_TOKEN and without the stored tokens, changes nothing', async () => {
    const unset = Object.keys(lab.env).filter((name) =>
      /^(ARM_CLIENT|TF_VAR|KALYPSO_\w+_TOKEN)/.test(name),
    );
    const env = {
      ...Object.fromEntries(unset.map((name) => [name, undefined])),
      AZURE_TOKEN: lab.azureToken(),
    };
    const [before, file] = [await lab.snapshot(), await readWorkFile(lab, 'kalypso.yaml')];
    const writes = await writesDuring(lab, async () => {
      const result = await report(lab, '--create-cluster --create-repos', { env });
      expect(result).toMatchObject({ exitCode: 0, changed: false, warnings: [] });
    });
    expect(writes).toEqual([]);
    expect(await lab.snapshot()).toEqual(before);
    expect(await readWorkFile(lab, 'kalypso.yaml')).toBe(file);
  });

  test("cdktf plans no change on the runner's state", async () => {
    const { all } = await cdktf(lab, ['diff', '--no-color']);
    expect(all).toContain('No changes.');
  });

  test.each([
    ['another cluster name', (config: any) => (config.cluster.name = 'renamed'), 'DESTROY_REFUSED'],
    ['another region', (config: any) => (config.cluster.location = 'eastus'), 'DESTROY_REFUSED'],
    [
      'another repository name',
      (config: any) => (config.repositories.gitops = 'renamed'),
      'REPOSITORY_CHANGED',
    ],
    ['a dropped environment', (config: any) => (config.environments = ['qa']), 'DESTROY_REFUSED'],
  ])('%s deletes nothing', async (_title, edit, code) => {
    const before = await lab.snapshot();
    const result = await withEdit(lab, edit, () => report(lab, 'up --yes'));
    expect(result).toMatchObject({ exitCode: 3, errors: expect.arrayContaining([code]) });
    expect(await lab.snapshot()).toEqual(before);
  });

  test('with `create` flipped, the runner keeps what is in state and cdktf deploy refuses', async () => {
    const before = await lab.snapshot();
    const flip = (config: any) => (config.cluster.create = config.repositories.create = false);
    await withEdit(lab, flip, async () => {
      expect((await succeed(lab, 'plan')).stdout).toBe('No changes.');
      const deployed = await cdktf(lab, ['deploy', '--auto-approve', '--no-color']);
      expect(deployed.exitCode).toBe(1);
      // cdktf can exit before a pipe has taken the reason, so Terraform is asked for it.
      const inStack = lab.run({ cwd: join(lab.dir, 'cdktf.out/stacks/kalypso'), reject: false });
      expect((await inStack`terraform plan -no-color`).stderr).toContain('prevent_destroy');
    });
    expect(await lab.snapshot()).toEqual(before);
  });

  test('destroy needs --yes, and keeps the repositories and a group that gained content', async () => {
    lab.addAzureResource({ resourceGroup: 'kalypso-rg', name: 'theirstorage' });
    expectBystandersUnchanged = await plantBystanders(lab, { cluster: false });
    expect((await bootstrap(lab, '--cleanup --non-interactive')).exitCode).toBe(3);
    const { github } = await lab.snapshot();
    const result = await report(lab, 'destroy --yes');
    expect(result).toMatchObject({ exitCode: 0, failed: [] });
    expect(result.kept).toContain('resource group kalypso-rg: it holds theirstorage');
    const after = await lab.snapshot();
    expect(Object.values(after.azure).map(({ name }) => name)).toEqual([
      'kalypso-rg',
      'theirstorage',
      'kalypso-rg-old',
      'kalypso-cluster-old',
    ]);
    await expectBystandersUnchanged();
    expect(after.github[CONTROL_PLANE]).toEqual(github[CONTROL_PLANE]);
    expect(after.github[GITOPS]).toEqual({
      ...github[GITOPS],
      secrets: {},
      labels: expect.not.objectContaining({ promoted: {} }),
    });
  });

  test('destroy does not take a repository that the token cannot see for deleted', async () => {
    const env = {
      GITHUB_TOKEN: lab.addToken({ user: 'someone-else', scopes: ['repo', 'delete_repo'] }),
    };
    expect(await report(lab, 'destroy --yes --delete-repos', { env })).toMatchObject({
      exitCode: 3,
      errors: ['REPOSITORY_NOT_FOUND'],
    });
  });

  test("nor does it use another installation's state", async () => {
    const other = await report(
      lab,
      'destroy --yes --delete-repos --control-plane-repo staging-control-plane',
    );
    expect(other).toMatchObject({ exitCode: 3, errors: ['REPOSITORY_CHANGED'] });
  });

  test('destroy --delete-repos then takes the repositories', async () => {
    await succeed(lab, 'destroy --yes --delete-repos');
    const left = Object.keys((await lab.snapshot()).github);
    expect(left.filter((name) => !/(-old|2)$/.test(name))).toEqual([]);
    await expectBystandersUnchanged();
  });
});
