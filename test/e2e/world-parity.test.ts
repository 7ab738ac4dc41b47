/**
 * The in-memory world plans with a TypeScript copy of the modules' rules. This takes the lab and
 * the world through the same situations, and compares the copy with Terraform and the real HCL.
 */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from '@jest/globals';
import { stringify } from 'yaml';
import { renderFile } from '../../constructs/templates.js';
import type { PlannedChange } from '../../lib/base/io.js';
import { State } from '../../lib/services/terraform/state.js';
import type { RepositorySetup } from '../lab/github/controls.js';
import { type Lab, startLab } from '../lab/lab.js';
import { renderFolder } from '../render-folder.js';
import { report, writeConfig } from './cli.js';

type Setup = Pick<RepositorySetup, 'name' | 'branches' | 'labels' | 'secrets' | 'environments'>;

/** The lab or the world. Each has a context `lab`. */
interface Site {
  readonly owner: string;
  run(line: string): Promise<any>;
  configure(settings: object): Promise<void>;
  /** A teammate's work on a repository, which is created if need be. */
  arrange(setup: Setup): Promise<void>;
  deleteVariable(repository: string, name: string): Promise<void>;
  head(repository: string): Promise<string>;
  read(file: string): string;
}

const CONTROL_PLANE = 'fleet-control-plane';
const GITOPS = 'fleet-gitops';
const MEMBER = { name: 'here', environments: ['dev'], kubeContext: 'lab' };

function configure(site: Site, { github, ...settings }: Record<string, object>): Promise<void> {
  return site.configure({
    name: 'fleet',
    cluster: { kubeContext: 'lab' },
    repositories: { create: true, visibility: 'public' },
    github: { user: site.owner, ...github },
    environments: ['dev', 'prod'],
    flux: { notifications: true },
    ...settings,
  });
}

async function succeed(site: Site, line: string): Promise<any> {
  const result = await site.run(line);
  if (result.exitCode !== 0) throw new Error(`${line} exited ${result.exitCode}:\n${result.said}`);
  return result;
}

async function planned(site: Site, settings: Record<string, object> = {}): Promise<string[]> {
  await configure(site, settings);
  const plan = await succeed(site, 'plan');
  const changes: PlannedChange[] = [plan, ...(plan.members ?? [])].flatMap((one) => one.changes);
  return changes.map(({ action, address }) => `${action} ${address}`).sort();
}

/** A plan does not show the ownership records, so they are read from the state of an apply. */
function applied(site: Site, folder = ''): string[] {
  const file = join('.kalypso/fleet', folder, 'terraform.tfstate');
  const state = new State(JSON.parse(site.read(file)));
  return state.addresses
    .map(({ address, type }) => {
      const ours = type === 'terraform_data' ? state.record(address)?.ours : undefined;
      return ours === undefined ? address : `${address} ours=${ours}`;
    })
    .sort();
}

async function arrangeBrought(site: Site): Promise<void> {
  const [controlPlane, gitops] = [`${site.owner}/platform`, `${site.owner}/deployments`];
  const values = { controlPlane, gitops, environment: 'dev' };
  const main = {
    ...renderFolder('control-plane/main', values),
    '.environments/dev.yaml': renderFile('control-plane/declaration.yaml', values),
  };
  const sample = renderFolder('control-plane/sample', values);
  await site.arrange({ name: 'platform', branches: { main, 'kalypso/sample': sample } });
  const dev = {
    ...renderFolder('control-plane/seed', { ...values, commit: await site.head('platform') }),
    ...renderFolder('control-plane/environment', values),
  };
  await site.arrange({ name: 'platform', branches: { dev } });
  await site.arrange({
    name: 'deployments',
    branches: { main: { 'README.md': 'Ours\n' }, dev: renderFolder('gitops/environment', values) },
  });
}

const brought = ({ owner }: Site) => ({
  repositories: { controlPlane: `${owner}/platform`, gitops: `${owner}/deployments` },
  github: { environments: true },
});

const grown = ({ owner }: Site) => ({
  environments: ['dev', 'qa', { name: 'stage', reviewers: [owner], soakMinutes: 5 }, 'prod'],
  ci: { package: 'kalypso-bootstrap@0.1.0' },
  members: [MEMBER],
});

/** In order: each builds on those before it. */
const SITUATIONS: Record<string, (site: Site) => Promise<string[]>> = {
  'a fresh installation': (site) => planned(site),

  'a fresh installation without GitHub environments': (site) =>
    planned(site, { github: { environments: false } }),

  'brought repositories': async (site) => {
    await arrangeBrought(site);
    return planned(site, brought(site));
  },

  'brought repositories with their own label, secret and link, and an added environment': async (
    site,
  ) => {
    const secrets = { CONTROL_PLANE_TOKEN: 'theirs' };
    await site.arrange({ name: 'deployments', labels: ['promoted'], secrets });
    const environments = { dev: { variables: { NEXT_ENVIRONMENT: 'qa' } } };
    await site.arrange({ name: 'platform', environments });
    return planned(site, { ...brought(site), environments: ['dev', 'qa', 'prod'] });
  },

  'the state of a fresh installation': async (site) => {
    await configure(site, {});
    await succeed(site, 'up --yes');
    return applied(site);
  },

  'a deleted seeded file, an edited one and a deleted variable': async (site) => {
    const path = '.github/workflows/ci.yaml';
    const original = renderFolder('control-plane/main', {
      controlPlane: `${site.owner}/${CONTROL_PLANE}`,
      gitops: `${site.owner}/${GITOPS}`,
    });
    const main = { 'README.md': null, [path]: `# Ours\n${original[path]}` };
    await site.arrange({ name: CONTROL_PLANE, branches: { main } });
    await site.deleteVariable(CONTROL_PLANE, 'FIRST_ENVIRONMENT');
    return planned(site);
  },

  'environments in another order': (site) => planned(site, { environments: ['prod', 'dev'] }),

  "added environments, one with the team's GitOps branch and GitHub environment": async (site) => {
    const values = {
      controlPlane: `${site.owner}/${CONTROL_PLANE}`,
      gitops: `${site.owner}/${GITOPS}`,
      environment: 'qa',
    };
    const qa = renderFolder('gitops/environment', values);
    await site.arrange({ name: GITOPS, branches: { qa } });
    await site.arrange({ name: CONTROL_PLANE, environments: { qa: {} } });
    return planned(site, grown(site));
  },

  'the state with those environments': async (site) => {
    await succeed(site, 'up --yes');
    return applied(site);
  },

  'the state of a member': async (site) => applied(site, 'members/here'),

  'the state of an ephemeral environment': async (site) => {
    await succeed(site, 'env add pr1 --ephemeral');
    return applied(site, 'ephemeral/pr1');
  },
};

function inLab(lab: Lab): Site {
  const owner = 'lab-user';
  lab.setAccount({ login: owner, plan: 'pro' });
  return {
    owner,
    run: (line) => report(lab, line),
    configure: (settings) => writeConfig(lab, settings),
    arrange: (setup) => lab.setRepository(setup),
    async deleteVariable(repository, name) {
      const path = `/repos/${owner}/${repository}/actions/variables/${name}`;
      expect((await lab.github('DELETE', path)).status).toBe(204);
    },
    head: async (name) =>
      (await lab.snapshot()).github[`${owner}/${name}`]!.refs['refs/heads/main']!,
    read: (file) => readFileSync(join(lab.dir, file), 'utf8'),
  };
}

async function inWorld(): Promise<Site & { close(): void }> {
  await import('../unit/ownership/instant-sleep.js');
  const { World } = await import('../unit/ownership/world.js');
  const { OWNER } = await import('../unit/ownership/github.js');
  const { child } = await import('../unit/ownership/ledger.js');
  const world = new World();
  const { github, ledger } = world;
  world.addContext('lab');
  world.env.KALYPSO_FLUX_CHART_REPOSITORY = 'oci://127.0.0.1/charts';
  world.env.KALYPSO_SCHEDULER_CHART_REPOSITORY = 'oci://127.0.0.1/charts';
  return {
    owner: OWNER,
    run: (line) => world.cli(line),
    configure: async (settings) => world.write('kalypso.yaml', stringify(settings)),
    async arrange({ name, branches = {}, labels = [], secrets = {}, environments = {} }) {
      const repository = github.repository(name) ?? github.createRepository(name);
      for (const [branch, files] of Object.entries(branches)) {
        // As in the lab, a new branch has no parent.
        if (!child(repository, 'branch', branch)) {
          const head = github.newCommit(repository, undefined, '', undefined, 'Start');
          ledger.add(repository, 'branch', branch, { head });
        }
        for (const [path, text] of Object.entries(files))
          github.push(repository, branch, path, text ?? undefined);
      }
      for (const label of labels) github.create(repository, 'label', label, { color: 'ededed' });
      for (const secret of Object.keys(secrets)) github.putSecret(repository, secret);
      for (const [environment, { variables = {} }] of Object.entries(environments)) {
        const holder = github.create(repository, 'environment', environment, {});
        for (const [key, value] of Object.entries(variables))
          github.create(holder, 'variable', key, { value });
      }
    },
    deleteVariable: async (repository, name) =>
      ledger.remove(child(github.repository(repository), 'variable', name)),
    head: async (name) => github.resolve(github.repository(name), 'main')!.sha,
    read: (file) => readFileSync(join(world.folder, file), 'utf8'),
    close: () => world.close(),
  };
}

async function goThrough(site: Site): Promise<Record<string, string[]>> {
  const seen: Record<string, string[]> = {};
  for (const [name, situation] of Object.entries(SITUATIONS)) seen[name] = await situation(site);
  return seen;
}

let byTerraform: Record<string, string[]>;
let byCopy: Record<string, string[]>;

// The lab is stopped first, because the world replaces this process's clock.
beforeAll(async () => {
  const lab = await startLab();
  byTerraform = await goThrough(inLab(lab)).finally(() => lab.stop());
  const site = await inWorld();
  byCopy = await goThrough(site).finally(() => site.close());
}, 1_200_000);

test.each(Object.keys(SITUATIONS))('the copy agrees with the HCL on %s', (name) => {
  expect(byTerraform[name]).not.toEqual([]);
  expect(byCopy[name]).toEqual(byTerraform[name]);
});
