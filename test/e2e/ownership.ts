import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from '@jest/globals';
import { parse } from 'yaml';
import { eventually } from '../lab/eventually.js';
import { NAMESPACES } from '../lab/kubernetes/client.js';
import type { Lab } from '../lab/lab.js';
import type { Fault } from '../lab/traffic.js';
import { childrenOf, bootstrap, ON_CONTEXT, readReport } from './support.js';

export const CONTROL_PLANE = 'lab-org/kalypso-control-plane';
export const GITOPS = 'lab-org/kalypso-gitops';
export const INSTALL = `up ${ON_CONTEXT} --org lab-org`;

type RunOptions = Parameters<typeof bootstrap>[2];

export interface Outcome {
  exitCode: number;
  errors: string[];
  removed: string[];
  kept: string[];
  failed: string[];
  /** Every message and remedy. */
  said: string;
  /** The `info` events, which list what the run is about to delete. */
  announced: string;
}

/** Runs the CLI with `--json`, whatever its exit code. */
export async function attempt(lab: Lab, args: string, options?: RunOptions): Promise<Outcome> {
  const result = await bootstrap(lab, `${args} --json`, options);
  const announced = result.stderr
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line))
    .filter(({ type }) => type === 'info')
    .map(({ message }) => message)
    .join('\n');
  return { removed: [], kept: [], failed: [], ...readReport(result), announced };
}

/** Shows what the run said if it ended in another way. */
export function expectExit(outcome: Outcome, exitCode: number, error?: string) {
  if (outcome.exitCode !== exitCode) {
    const { said, kept, failed } = outcome;
    const details = [said, ...kept, ...failed].join('\n');
    throw new Error(`Expected exit ${exitCode}, got ${outcome.exitCode}:\n${details}`);
  }
  if (error) expect(outcome.errors).toContain(error);
}

/** Matches a list with an entry that holds all of `words`. */
export const entryWith = (...words: string[]) =>
  expect.arrayContaining([expect.stringMatching(words.map((word) => `(?=.*${word})`).join(''))]);

export async function expectNoChangePlanned(lab: Lab) {
  expectExit(await attempt(lab, 'plan --detailed-exitcode'), 0);
}

/** Runs a command that must fail with exit 1, while GitHub refuses the matching requests. */
export async function failOnGitHub(
  lab: Lab,
  args: string,
  fault: Omit<Fault, 'service'>,
  code = 'GITHUB_DENIED',
) {
  lab.fault({ service: 'github', status: 403, ...fault });
  const outcome = await attempt(lab, args).finally(() => lab.clearFaults());
  expectExit(outcome, 1, code);
}

/**
 * Kills the CLI, Terraform and its providers once `isInFlight` holds. The request that matches
 * `held` is performed but never answered, so Terraform cannot record it.
 */
export async function killDuring(
  lab: Lab,
  args: string,
  held: Fault,
  isInFlight: () => Promise<unknown>,
) {
  lab.fault({ ...held, after: true, delayMs: 120_000, times: 1 });
  const running = bootstrap(lab, args);
  let hasEnded = false;
  void running.then(() => (hasEnded = true));
  await eventually(async () => expect(hasEnded || (await isInFlight())).toBeTruthy(), 180);
  if (hasEnded) throw new Error(`${args} ended before the kill:\n${(await running).all}`);

  const groups = await childrenOf(running.pid!);
  expect(groups).not.toEqual([]);
  running.kill('SIGKILL');
  for (const group of groups) process.kill(-group, 'SIGKILL');
  await running;
  lab.clearFaults();
}

/** The snapshot, once the controllers have stopped changing it. */
export function settledWorld(lab: Lab) {
  return eventually(async () => {
    const earlier = await lab.snapshot();
    await sleep(1500);
    expect(await lab.snapshot()).toEqual(earlier);
    return earlier;
  });
}

/** GitHub, with `main` of the control plane as its files: undoing a commit takes another commit. */
export async function githubByContent(lab: Lab) {
  const { github } = await lab.snapshot();
  const main = await lab.files({ repository: CONTROL_PLANE, branch: 'main' });
  const { refs, ...settings } = github[CONTROL_PLANE]!;
  return {
    ...github,
    [CONTROL_PLANE]: { ...settings, refs: { ...refs, 'refs/heads/main': main } },
  };
}

/** The commit of a branch, or undefined where the branch or its repository is missing. */
export async function headOf(lab: Lab, repository: string, branch: string) {
  return (await lab.snapshot()).github[repository]?.refs[`refs/heads/${branch}`];
}

/** The environments in promotion order, by the links on GitHub. */
export async function promotionOrder(lab: Lab) {
  const { variables, environments } = (await lab.snapshot()).github[CONTROL_PLANE]!;
  const names: string[] = [];
  let name = variables.FIRST_ENVIRONMENT;
  while (name && !names.includes(name)) {
    names.push(name);
    name =
      environments[name]?.variables.NEXT_ENVIRONMENT ??
      variables[`NEXT_ENVIRONMENT_${name.toUpperCase()}`];
  }
  return names;
}

export async function gitopsBranchOf(lab: Lab, environment: string): Promise<string> {
  const files = await lab.files({ repository: CONTROL_PLANE, branch: environment });
  return parse(files['gitops-repo.yaml']!).spec.branch;
}

/** The UID of a namespace, or undefined where it is gone or being deleted. */
export async function namespaceUid(lab: Lab, name: string): Promise<string | undefined> {
  const namespace = await lab.kubernetes.get(`${NAMESPACES}/${name}`);
  return namespace?.metadata.deletionTimestamp ? undefined : namespace?.metadata.uid;
}

/** Deletes a namespace and makes another of that name, as a teammate would. Returns the new UID. */
export async function remakeNamespace(lab: Lab, name: string) {
  await lab.run`kubectl delete namespace ${name}`;
  return (await lab.run`kubectl create namespace ${name} --output jsonpath={.metadata.uid}`).stdout;
}
