import { expect } from '@jest/globals';
import { eventually } from '../lab/eventually.js';
import type { Lab } from '../lab/lab.js';
import { report } from './support.js';

export const SAMPLE = 'dev-default-sample-web';

/** Merges the scheduler's pull request for an environment, once it holds this file. */
export function mergeProposal(lab: Lab, gitops: string, base: string, file: string, holds = '') {
  return eventually(async () => {
    const pulls = (await lab.github('GET', `/repos/${gitops}/pulls?base=${base}`)).body;
    const { number, head } = pulls.find((one: any) => one.head.ref.startsWith('deployment/'));
    expect((await lab.files({ repository: gitops, branch: head.ref }))[file]).toContain(holds);
    const merged = await lab.github('PUT', `/repos/${gitops}/pulls/${number}/merge`, {});
    expect(merged.status).toBe(200);
    return merged.body.sha as string;
  }, 300);
}

/** kubectl on one of the lab's clusters. */
export const kubectlOn = (lab: Lab, context: string) => async (args: string) =>
  (await lab.run('kubectl', ['--context', context, ...args.split(' ')])).stdout;

/** The entries of `member list`, once they match. */
export function membersBecome(lab: Lab, expected: object[], options = {}) {
  return eventually(async () => {
    const { members } = await report(lab, 'member list', options);
    expect(members).toMatchObject(expected);
    return members;
  }, 300);
}
