/** A file that knows less than the state: switching off needs a yes, and a refusal changes nothing. */
import { existsSync } from 'node:fs';
import { copyFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { beforeAll, expect, test } from '@jest/globals';
import { parse } from 'yaml';
import { attempt, CONTROL_PLANE, expectExit, GITOPS } from './ownership.js';
import { moduleAt } from './stacks.js';
import { readWorkFile, revealPlan, sharedLab, succeed } from './support.js';
import { withEdit, writeConfig } from './support.js';
import { ENTER, onTerminal } from './terminal.js';

const lab = sharedLab();
const STATES = ['', 'members/here/', 'members/next/'].map(
  (folder) => `.kalypso/kalypso/${folder}terraform.tfstate`,
);
const PROD = `/repos/${CONTROL_PLANE}/environments/prod`;
const TEAM_RULES = {
  prevent_self_review: true,
  wait_timer: 30,
  can_admins_bypass: false,
  deployment_branch_policy: { protected_branches: true, custom_branch_policies: false },
};
const prod = async () => (await lab.github('GET', PROD)).body;
const served = async () =>
  JSON.parse((await lab.snapshot()).github[GITOPS]!.variables.KALYPSO_MEMBER_HERE!).environments;

/** Runs a command on an edited file. It must exit 3, and leave the file, the manual and the states. */
function refused(args: string, edit: (config: any) => void, code = 'NOT_CONFIRMED') {
  const files = () => Promise.all(['kalypso.yaml', ...STATES].map((one) => readWorkFile(lab, one)));
  return withEdit(lab, edit, async () => {
    await rm(join(lab.dir, 'KALYPSO.md'), { force: true });
    const before = await files();
    const outcome = await attempt(lab, args);
    expectExit(outcome, 3, code);
    // Not toEqual, which would print the states' secrets.
    expect((await files()).map((text, index) => text === before[index])).not.toContain(false);
    expect(existsSync(join(lab.dir, 'KALYPSO.md'))).toBe(false);
    return outcome.said;
  });
}

async function edit(change: (config: any) => void) {
  const config = parse(await readWorkFile(lab, 'kalypso.yaml'));
  change(config);
  await writeConfig(lab, config);
}

beforeAll(async () => {
  lab.setAccount({ login: 'boss' });
  const members = { 'lab-user': 'admin', boss: 'member' } as const;
  lab.setAccount({ login: 'lab-org', plan: 'enterprise', members });
  revealPlan(lab);
  await writeConfig(lab, {
    cluster: { kubeContext: 'lab' },
    github: { org: 'lab-org' },
    repositories: { create: true },
    environments: ['dev', 'stage', { name: 'prod', reviewers: ['lab-user', 'boss'] }],
    scheduler: { values: { controllerManager: { replicas: 2 } } },
    ci: { package: 'kalypso-bootstrap@0.2.0' },
    members: [
      { name: 'here', environments: ['dev', 'stage'], kubeContext: 'lab' },
      { name: 'next', environments: ['prod'], clusterType: 'edge', kubeContext: 'lab' },
    ],
  });
  await succeed(lab, 'up');
});

test('on a terminal the answer defaults to no', async () => {
  await withEdit(
    lab,
    (config) => (config.members[0].environments = ['dev']),
    async () => {
      const run = onTerminal(lab, 'up');
      await run.answer('with what it switches off?', ENTER);
      expect(await run.exitCode()).toBe(3);
      expect(run.screen()).toContain('kalypso.yaml is stale');
    },
  );
  expect(await served()).toEqual(['dev', 'stage']);
});

test('member add with nothing to attach writes no manual when its proposal is declined', async () => {
  await rm(join(lab.dir, 'KALYPSO.md'), { force: true });
  const run = onTerminal(lab, 'member add next');
  await run.answer('Open the pull requests', 'n');
  expect(await run.exitCode()).toBe(3);
  expect(existsSync(join(lab.dir, 'KALYPSO.md'))).toBe(false);
});

test("the team's rules outlive a change of reviewers", async () => {
  const reviewers = (await lab.snapshot()).github[CONTROL_PLANE]!.environments.prod!.reviewers;
  await lab.github('PUT', PROD, { reviewers, ...TEAM_RULES });
  expectExit(await attempt(lab, 'plan --no-members --detailed-exitcode'), 0);
  await edit((config) => (config.environments[2].reviewers = ['boss']));
  await succeed(lab, 'up --no-members --allow-destroy');

  expect(await prod()).toMatchObject({
    can_admins_bypass: false,
    deployment_branch_policy: TEAM_RULES.deployment_branch_policy,
    protection_rules: [
      { wait_timer: 30 },
      { prevent_self_review: true, reviewers: [{ reviewer: { login: 'boss' } }] },
      { type: 'branch_policy' },
    ],
  });
});

test('an export leaves them too, and with provider 6 plans only with the override', async () => {
  await succeed(lab, 'export --out module');
  const module = moduleAt(lab, 'module', 'terraform', { KUBE_CONFIG_PATH: lab.env.KUBECONFIG });
  const init = await module.run('init', `-backend-config=path=${join(lab.dir, STATES[0]!)}`);
  if (init.stdout.includes('integrations/github v6')) {
    await expect(module.run('plan')).rejects.toThrow('This would turn off "Prevent self-review"');
    const override = join(module.cwd, 'modules/reviewed-environment/provider6_override.tf');
    await copyFile(`${override}.example`, override);
  }
  expect((await module.settle()).stdout).toContain('No changes.');
});

test('a file without the key leaves the reviewers, and one that would let go of them needs a yes', async () => {
  const before = await prod();
  await edit((config) => (config.environments[2] = 'prod'));
  await succeed(lab, 'up --no-members');
  expect(await prod()).toEqual(before);

  const said = await refused('up --no-members', (config) => (config.github.environments = false));
  expect(said).toContain('the upkeep of the reviewers of prod');
});
