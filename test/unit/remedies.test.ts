/** A remedy names the command that the user ran, for the stack that they ran it on. */
import { readdirSync, readFileSync } from 'node:fs';
import { afterAll, afterEach, beforeAll, describe, expect, jest, test } from '@jest/globals';
import { type ErrorCode, ERRORS } from '../../lib/base/codes.js';
import type { Problem } from '../../lib/base/errors.js';
import { type CommandName, COMMANDS } from '../../lib/base/usage.js';
import './ownership/instant-sleep.js';

const { World } = await import('./ownership/world.js');
const { MemoryTerraform } = await import('./ownership/terraform.js');
const { fail, Wire } = await import('./ownership/wire.js');
const { TerraformFailure } = await import('../../lib/services/terraform/diagnostics.js');

const FILE = 'github_repository_file.this';
/** What Terraform says, and about which resource, for each code that any command can fail with. */
const DIAGNOSTICS: Partial<Record<ErrorCode, readonly [summary: string, address?: string]>> = {
  STATE_LOCKED: ['Error acquiring the state lock\n  ID: 6f1c'],
  PROVIDERS_UNAVAILABLE: ['Failed to install provider'],
  AZURE_QUOTA_EXCEEDED: ['QuotaExceeded'],
  AZURE_NO_CAPACITY: ['SkuNotAvailable'],
  AZURE_DENIED: ['RequestDisallowedByAzure'],
  AZURE_PROVIDER_UNREGISTERED: ['MissingSubscriptionRegistration'],
  AZURE_CONFLICT: ['already exists - to be managed via Terraform'],
  CHART_UNAVAILABLE: ['Unable to locate chart'],
  HELM_RELEASE_STUCK: ['cannot re-use a name'],
  HELM_NOT_READY: ['context deadline exceeded', 'helm_release.flux'],
  GITHUB_RATE_LIMITED: ['PUT: 429', FILE],
  GITHUB_DENIED: ['PUT: 403', FILE],
  GITHUB_NOT_FOUND: ['PUT: 404', FILE],
  GITHUB_CONFLICT: ['PUT: 409', FILE],
  GITHUB_UNAVAILABLE: ['PUT: 502', FILE],
  NETWORK_FAILED: ['connection reset'],
  TERRAFORM_FAILED: ['Something new'],
};

/** Each stack's working folder, and the commands that act on that stack alone. */
const STACKS = {
  'control plane': { folder: /fleet\/stack/, unlock: 'unlock 6f1c', rollback: 'rollback' },
  member: {
    folder: /members\/east\//,
    unlock: 'unlock 6f1c --member east',
    rollback: 'rollback --member east',
  },
  ephemeral: {
    folder: /ephemeral\/pr\//,
    unlock: 'unlock 6f1c --env pr',
    rollback: 'env remove pr',
  },
};

/** A command line, and the stacks on which it runs Terraform. */
type Case = readonly [line: string, ...stacks: (keyof typeof STACKS)[]];

const CASES: Record<CommandName, readonly Case[]> = {
  up: [
    ['up --allow-destroy', 'control plane', 'member'],
    ['up --member east', 'member'],
  ],
  init: [['init']],
  check: [['check', 'control plane', 'member']],
  plan: [['plan', 'control plane', 'member']],
  status: [['status']],
  rollback: [
    ['rollback', 'control plane'],
    ['rollback --member east', 'member'],
  ],
  destroy: [['destroy --delete-repos', 'control plane', 'member']],
  'env add': [
    ['env add qa --after dev', 'control plane'],
    ['env add pr --ephemeral', 'ephemeral'],
  ],
  'env remove': [
    ['env remove prod --delete-branches', 'control plane'],
    ['env remove pr --ephemeral', 'ephemeral'],
  ],
  'env list': [['env list']],
  'member add': [['member add east --env dev,prod', 'member']],
  'member remove': [['member remove east --delete-workloads', 'member']],
  'member list': [['member list']],
  'workload list': [['workload list']],
  'workload add': [['workload add acme/shop --env dev']],
  'workload release': [['workload release shop']],
  'workload rollback': [['workload rollback shop --env dev']],
  'workload remove': [['workload remove shop']],
  upgrade: [['upgrade']],
  validate: [['validate acme/control-plane']],
  preview: [['preview acme/control-plane --env dev']],
  export: [['export --out terraform --check']],
  unlock: [
    ['unlock 6f1c', 'control plane'],
    ['unlock 6f1c --member east', 'member'],
    ['unlock 6f1c --env pr', 'ephemeral'],
  ],
  manual: [['manual']],
};
const ALL = Object.values(CASES).flat();

/** The flag that chooses the installation, which every suggested command must repeat. */
const CHOSEN = ' --config kalypso.yaml';

function suggested({ remedy }: Problem): string[] {
  return [...remedy.matchAll(/`kalypso-bootstrap ([^`]+)`/g)].map(([, command]) => command!);
}

// With local state, some commands never start Terraform.
const state = { backend: 's3', config: { bucket: 'states', region: 'nowhere' } };
const world = new World({ bringsCluster: true, settings: { state } });

beforeAll(async () => {
  world.addContext('east');
  const lines = ['up', 'member add east --env dev --member-context east', 'env add pr --ephemeral'];
  for (const line of lines) expect((await world.cli(`${line} --yes`)).codes).toEqual([]);
}, 300_000);
afterEach(() => void jest.restoreAllMocks());
afterAll(() => world.close());

async function problemsOf(line: string): Promise<readonly Problem[]> {
  const { errors = [], hasChanged } = await world.cli(`${line} --yes${CHOSEN}`);
  // The cases share one installation.
  expect(hasChanged).toBe(false);
  return errors;
}

test('every command has a case', () => {
  expect(Object.keys(CASES)).toEqual(Object.keys(COMMANDS));
});

test.each(ALL.flatMap(([line, ...stacks]) => stacks.map((stack) => [line, stack] as const)))(
  'when Terraform fails in `%s` on the %s, each remedy is for that command and stack',
  async (line, stack) => {
    const { folder, unlock, rollback } = STACKS[stack];
    const diagnostics = Object.values(DIAGNOSTICS).map(
      ([summary, address]) => ({ severity: 'error', summary, address }) as const,
    );
    const { run } = MemoryTerraform.prototype;
    jest.spyOn(MemoryTerraform.prototype, 'run').mockImplementation(function (this: any, call) {
      if (folder.test(call.folder)) throw new TerraformFailure(diagnostics, call.io.commands);
      return run.call(this, call);
    });
    const special: Partial<Record<string, string[]>> = {
      STATE_LOCKED: [unlock],
      AZURE_NO_CAPACITY: [line, rollback],
      AZURE_DENIED: [rollback, line],
    };
    const expected = Object.keys(DIAGNOSTICS).map(
      (code) => `${code}: ${(special[code] ?? [line]).map((command) => command + CHOSEN)}`,
    );

    const problems = await problemsOf(line);
    expect(problems.map((one) => `${one.code}: ${suggested(one)}`)).toEqual(expected);
  },
);

test('a rollback that has nothing to undo offers to remove its own stack only', async () => {
  const offered = async (line: string) => (await problemsOf(line)).flatMap(suggested);
  expect(await offered('rollback')).toEqual([`destroy${CHOSEN}`]);
  expect(await offered('rollback --member east')).toEqual([`member remove east${CHOSEN}`]);
});

const LINES = ALL.map(([line]) => line);
/** These call no service, or tell GitHub's failure in a row of their table, with no remedy. */
const NO_REMEDY = /^(init|export|manual|unlock|rollback|env list|member list)\b/;
/** These remove what they can reach without GitHub, so they run last. */
const REMOVING = ['member remove east --delete-workloads', 'destroy --delete-repos'];

test.each([
  ...LINES.filter((line) => !NO_REMEDY.test(line) && !REMOVING.includes(line)),
  ...REMOVING,
])('when GitHub fails in `%s`, no remedy names another command', async (line) => {
  const { read } = Wire.prototype;
  jest.spyOn(Wire.prototype, 'read').mockImplementation(function (this: any, label, work) {
    return label.startsWith('GET /repos/') ? fail(500, 'No.') : read.call(this, label, work);
  });
  const { errors = [] } = await world.cli(`${line} --yes${CHOSEN}`);
  const namesAnother = (problem: Problem) =>
    suggested(problem).some((command) => command !== line + CHOSEN);

  expect(errors).not.toEqual([]);
  expect(errors.filter(namesAnother)).toEqual([]);
});

describe('the other codes, whose remedies are written where they are raised', () => {
  const lib = new URL('../../lib/', import.meta.url);
  const read = (file: string) => readFileSync(new URL(file, lib), 'utf8');
  const filesWith = (pattern: RegExp) =>
    readdirSync(lib, { recursive: true, encoding: 'utf8' })
      .filter((file) => file.endsWith('.ts') && pattern.test(read(file)))
      .sort();

  test("include none of Terraform's", () => {
    const source = read('services/terraform/diagnostics.ts');
    const codes = Object.keys(ERRORS).filter((code) => source.includes(`'${code}'`));
    expect(codes.sort()).toEqual(Object.keys(DIAGNOSTICS).sort());
  });

  test('take a command that acts on one stack from that stack', () => {
    expect(filesWith(/commandLine\(['`](rollback|unlock|[^)]*--allow-destroy)/)).toEqual([]);
  });

  test('name a command to run again only in code that no other command runs', () => {
    expect(filesWith(/commandLine\([^)]*\)\)?\}(\\`)? again/)).toEqual([
      // These two are the texts of pull requests.
      'fleet/upgrade/pull-requests.ts',
      'fleet/workloads/environment-targets.ts',
    ]);
  });
});
