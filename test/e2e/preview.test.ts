import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { chainOf, TRACKING_FILE } from '../lab/chain.js';
import { eventually } from '../lab/eventually.js';
import { readFiles } from '../unit/preview/plane.js';
import {
  bootstrap,
  CLI,
  ON_CONTEXT,
  report,
  sharedLab,
  succeed,
  withEdit,
  writesDuring,
} from './support.js';

const WORKFLOW = '.github/workflows/kalypso-preview.yaml';
const CONFIG = 'configs/default.yaml';
const TEMPLATE = 'templates/namespace.yaml';

describe('from a preview to a merge, with the stand-in scheduler', () => {
  const lab = sharedLab();
  const chain = chainOf(lab, 'lab-org');
  const filesOf = (branch: string, repository = chain.controlPlane) =>
    lab.files({ repository, branch });
  const variables = async () => (await lab.snapshot()).github[chain.controlPlane]!.variables;
  const usePackage = (config: any) => (config.ci = { package: `file:${join(lab.dir, 'package')}` });

  /** Waits for the scheduler's pull request to hold `text`. */
  const proposal = (text: string) =>
    eventually(async () => {
      const [pull] = await chain.github('GET', `${chain.gitops}/pulls?base=dev`);
      const files = await filesOf(pull.head.ref, chain.gitops);
      expect(files['default/sample-web/platform-config.yaml']).toContain(text);
      return { ...pull, files };
    });

  /** Opens a pull request on the control plane, and returns its run of the preview workflow. */
  async function propose(base: string, head: string, changes: Record<string, string>) {
    const { object } = await chain.github('GET', `${chain.controlPlane}/git/ref/heads/${base}`);
    await chain.github('POST', `${chain.controlPlane}/git/refs`, {
      ref: `refs/heads/${head}`,
      sha: object.sha,
    });
    await chain.push(changes, head);
    const { number } = await chain.github('POST', `${chain.controlPlane}/pulls`, {
      title: head,
      head,
      base,
    });
    return { number, ...(await lab.workflowRuns()).at(-1)! };
  }

  test("a fresh clone previews the files of the scheduler's pull request, and none once it is merged", async () => {
    await lab.enablePullRequests();
    await succeed(lab, `up ${ON_CONTEXT} --org lab-org`);
    expect(await filesOf('main')).not.toHaveProperty([WORKFLOW]);
    const pull = await proposal('Hello from dev');
    expect(pull.labels).toEqual([{ name: 'promoted' }]);

    await lab.run`git clone --quiet https://github.com/${chain.controlPlane} clone`;
    const writes = await writesDuring(lab, async () => {
      const { stdout } = await succeed(lab, 'preview clone --out out');
      expect(stdout).toMatch(/sample-web +default +sample\n/);
      expect(stdout).toMatch(/0 to update, 5 to add, 0 unchanged[^]*0 errors, 0 warnings/);
    });
    expect(writes).toEqual([]);
    const written = readFiles(join(lab.dir, 'out/dev'));
    expect(pull.files).toEqual({ ...(await filesOf('dev', chain.gitops)), ...written });
    expect(written[TRACKING_FILE]).toBe(await chain.pin('dev'));

    await chain.merge(pull.number);
    expect((await succeed(lab, 'preview')).stdout).toContain('0 to update, 0 to add, 5 unchanged');
  });

  test('ci.package adds the workflow to an installation, and nothing else changes', async () => {
    // It stands for a package of this build, since the lab reaches no registry.
    const folder = join(lab.dir, 'package');
    const manifest = { name: 'kalypso-bootstrap', version: '0.0.0', bin: 'cli.mjs' };
    await mkdir(folder);
    await writeFile(join(folder, 'package.json'), JSON.stringify(manifest));
    await writeFile(
      join(folder, 'cli.mjs'),
      `#!/usr/bin/env node\nimport ${JSON.stringify(CLI)};\n`,
    );
    const writes = await withEdit(lab, usePackage, () =>
      writesDuring(lab, () => succeed(lab, 'up')),
    );
    expect(writes).toEqual([
      `PUT /repos/${chain.controlPlane}/contents/${WORKFLOW}`,
      `POST /repos/${chain.controlPlane}/actions/variables`,
    ]);
    expect(await variables()).toMatchObject({ KALYPSO_PACKAGE: `file:${folder}` });
  });

  test('a pull request to main fails on its mistake, and none of its files is run', async () => {
    lab.enableWorkflows();
    const run = await propose('main', 'typo', {
      [TEMPLATE]: (await filesOf('main'))[TEMPLATE]!.replace(
        'quote .Workspace',
        'qoute .Workspace',
      ),
      [WORKFLOW]: 'on: pull_request_target\njobs: {}\n',
      '.npmrc': 'registry=https://registry.invalid\n',
    });
    expect(run).toMatchObject({ workflow: 'kalypso-preview.yaml', status: 'failure' });
    expect(run.log).toContain(`main:${TEMPLATE}:29: Template namespace does not parse`);
    expect(run.log).toContain('blocked');
  });

  test("a pull request to an environment shows the diff that the scheduler's pull request then has", async () => {
    const secret = lab.addToken({ scopes: ['repo'] });
    await lab.setRepository({
      name: chain.controlPlane,
      secrets: { KALYPSO_PREVIEW_TOKEN: secret },
    });
    const run = await propose('dev', 'greeting', {
      [CONFIG]: (await filesOf('dev'))[CONFIG]!.replace('Hello', 'Welcome'),
    });
    expect(run).toMatchObject({ workflow: 'kalypso-preview.yaml', status: 'success' });
    expect(run.log).toMatch(/- {2}GREETING: Hello from dev\n.*\+ {2}GREETING: Welcome from dev/);
    expect(run.log).not.toContain(secret);

    await chain.github('PUT', `${chain.controlPlane}/pulls/${run.number}/merge`, {});
    const pull = await proposal('Welcome from dev');
    expect(pull.labels).toEqual([]);
  });

  test('status names the policy at fault', async () => {
    const policy = (await filesOf('dev'))['scheduling-policies/sample.yaml']!;
    await chain.push({ 'second.yaml': policy.replace('name: sample', 'name: second') }, 'dev');
    await eventually(async () => {
      const { exitCode, all } = await bootstrap(lab, 'status');
      expect(all).toMatch(
        /dev:second.yaml:2: SchedulingPolicy second and sample \(dev:scheduling-policies\/sample.yaml:2\) both place/,
      );
      expect(all).toContain('Narrow one of them');
      expect(exitCode).toBe(4);
    });
  });

  test('that fault is only a warning to someone who brings the running installation', async () => {
    const cwd = join(lab.dir, 'teammate');
    await mkdir(cwd);
    const repositories = `--control-plane-repo ${chain.controlPlane} --gitops-repo ${chain.gitops}`;
    const checked = await report(lab, `check --kube-context lab ${repositories}`, { cwd });
    await chain.push({ 'second.yaml': null }, 'dev');
    expect(checked).toMatchObject({
      exitCode: 0,
      warnings: expect.arrayContaining(['CONTROL_PLANE_INVALID']),
      said: expect.stringContaining('both place sample-web on default'),
    });
  });

  test('without ci.package, the workflow is turned off and its file stays', async () => {
    expect(await report(lab, 'up --yes')).toMatchObject({ exitCode: 0, errors: [] });
    expect(await variables()).not.toHaveProperty('KALYPSO_PACKAGE');
    expect(await filesOf('main')).toHaveProperty([WORKFLOW]);
  });

  test('env add warns of the workloads that an ephemeral environment will lack', async () => {
    const deploymentTargets = [
      { name: 'web', environment: 'dev', manifests: { repo: 'https://github.com/lab-org/app' } },
    ];
    const fixed = {
      apiVersion: 'scheduler.kalypso.io/v1alpha1',
      kind: 'Workload',
      metadata: { name: 'sample' },
      spec: { deploymentTargets },
    };
    await chain.push(
      { 'workload/kustomization.yaml': null, 'workload/sample.yaml': JSON.stringify(fixed) },
      'kalypso/sample',
    );
    // A write that is refused ends the run just after its checks.
    lab.fault({ service: 'github', method: 'POST', path: '/git/refs$', status: 422 });
    const { said } = await report(lab, 'env add pr1 --ephemeral');
    expect(said).toContain('pr1 will lack these workloads of dev: sample.');
  });
});
