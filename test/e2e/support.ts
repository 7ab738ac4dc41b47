import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, beforeEach, expect } from '@jest/globals';
import { parse } from 'yaml';
import { eventually } from '../lab/eventually.js';
import { type Lab, startLab } from '../lab/lab.js';
import { PROJECT } from '../lab/tools.js';
import { writeConfig } from './cli.js';

export * from './cli.js';

/** New repositories on the lab's own cluster: the quickest whole installation. */
export const ON_CONTEXT = '--kube-context lab --create-repos';

/** `npm run test:all` sets it, for the cases that do not fit the time of an ordinary run. */
export const IS_THOROUGH = process.env.LAB_THOROUGH === '1';

/** cdktf-cli on this project's `main.ts`, with the lab's `kalypso.yaml`. */
export function cdktf(lab: Lab, args: string[], env = {}) {
  const all = { ...lab.env, KALYPSO_CONFIG: join(lab.dir, 'kalypso.yaml'), ...env };
  const output = ['--output', join(lab.dir, 'cdktf.out')];
  return lab.run({ cwd: PROJECT, env: all, reject: false, all: true })('cdktf', [
    ...args,
    ...output,
  ]);
}

/** Runs `work` with `kalypso.yaml` edited, and puts the file back. */
export async function withEdit<T>(lab: Lab, edit: (config: any) => void, work: () => Promise<T>) {
  const original = await readWorkFile(lab, 'kalypso.yaml');
  const config = parse(original);
  edit(config);
  await writeConfig(lab, config);
  try {
    return await work();
  } finally {
    await writeFile(join(lab.dir, 'kalypso.yaml'), original);
  }
}

/** Waits for the sample, which arrives after a run has verified what it must. */
export function samplesArrive(lab: Lab, ...environments: string[]) {
  return eventually(async () => {
    const { cluster } = await lab.snapshot();
    for (const name of environments) expect(cluster).toHaveProperty([`Workload/${name}/sample`]);
  });
}

export function readWorkFile(lab: Lab, file: string) {
  return readFile(join(lab.dir, file), 'utf8');
}

export async function resourcesInState(lab: Lab): Promise<any[]> {
  return JSON.parse(await readWorkFile(lab, '.kalypso/kalypso/terraform.tfstate')).resources;
}

/** Plain Terraform on the stack that the runner last synthesized. */
export function terraform(lab: Lab, ...args: string[]) {
  const cwd = join(lab.dir, '.kalypso/kalypso/stack');
  return lab.run({ cwd, reject: false, all: true })('terraform', [...args, '-no-color']);
}

/** The requests that changed GitHub or Azure while `work` ran. */
export async function writesDuring(lab: Lab, work: () => Promise<unknown>) {
  const earlier = lab.requests().length;
  await work();
  return lab
    .requests()
    .slice(earlier)
    .filter(({ service }) => service === 'github' || service === 'azure')
    .filter(({ method, path }) => method !== 'GET' && !/token$|Credential$/.test(path))
    .map(({ method, path }) => `${method} ${path}`);
}

/** Each of the runner's children leads a process group of its own. */
export async function childrenOf(pid: number) {
  const listed = await readFile(`/proc/${pid}/task/${pid}/children`, 'utf8');
  return listed.split(' ').filter(Boolean).map(Number);
}

function labBetween(before: typeof beforeAll, after: typeof afterAll): Lab {
  const lab = {} as Lab;
  before(async () => void Object.assign(lab, await startLab()));
  after(() => lab.stop?.());
  return lab;
}

/** One lab for the tests of a block, which then build on each other. */
export const sharedLab = () => labBetween(beforeAll, afterAll);
export const freshLabs = () => labBetween(beforeEach, afterEach);
