/** The Actions minutes that the seeded workflows use, as GitHub would bill them. */
import { setTimeout as sleep } from 'node:timers/promises';
import {
  HEALTHY_DESCRIPTION,
  registrationName,
  reportContext,
} from '../../constructs/member-layout.js';
import { writeConfig } from '../e2e/cli.js';
import { chainOf } from '../lab/chain.js';
import type { Lab } from '../lab/lab.js';
import { isStamped } from '../lab/stamp.js';
import { bootstrap } from './applying.js';
import { bound, inLab, type Row } from './measure.js';

const ENVIRONMENTS = ['dev', 'stage', 'prod'];
const TEMPLATE = 'templates/namespace.yaml';
const FLEET = 200;
/** A root sync runs every five minutes. */
const REPORTS_A_DAY = 288;
const POLL_MS = 100;
const QUIET_MS = 5000;
const PATIENCE_SECONDS = 900;

type Chain = ReturnType<typeof chainOf>;
type Merging = 'once stamped' | 'at once';

/** The members share a cluster, on which the first installs Flux. */
async function install(lab: Lab): Promise<void> {
  await lab.addCluster({ name: 'edge' });
  await lab.enablePullRequests();
  lab.enableWorkflows({ onPullRequest: true });
  const members = ENVIRONMENTS.map((name, index) => ({
    name,
    environments: [name],
    kubeContext: 'edge',
    ...(index > 0 && { flux: { install: false }, createSecret: false }),
  }));
  for (const count of [1, members.length]) {
    await writeConfig(lab, {
      cluster: { kubeContext: 'lab' },
      repositories: { create: true },
      environments: ENVIRONMENTS,
      members: members.slice(0, count),
    });
    await bootstrap(lab, 'up');
  }
}

async function minutesDuring(lab: Lab, work: () => Promise<void>): Promise<number> {
  const earlier = (await lab.workflowRuns()).length;
  await work();
  const billed = (await lab.workflowRuns()).slice(earlier).filter(({ minutes }) => minutes > 0);
  for (const { repository, workflow, event, minutes } of billed)
    console.error(`  ${minutes} min: ${repository} ${workflow} on ${event}`);
  return billed.reduce((sum, { minutes }) => sum + minutes, 0);
}

/** Changes every target's manifests with a commit of main, and merges until that has passed prod. */
async function promote(lab: Lab, chain: Chain, merging: Merging, label: string): Promise<void> {
  const main = await lab.files({ repository: chain.controlPlane, branch: 'main' });
  const changed = main[TEMPLATE]!.replace(/^( +)labels:\n/m, `$&$1  ${label}: bench\n`);
  const commit = await chain.push({ [TEMPLATE]: changed });
  const deadline = Date.now() + PATIENCE_SECONDS * 1000;
  const mergeIfDue = async ({ number, head }: any): Promise<void> => {
    const files = await lab.files({ repository: chain.gitops, branch: head.ref });
    if (merging === 'at once' || isStamped(files, commit)) await chain.merge(number);
  };
  while ((await chain.states(commit)).prod !== 'success') {
    if (Date.now() > deadline)
      throw new Error(
        `The commit got no further than ${JSON.stringify(await chain.states(commit))}.`,
      );
    // The scheduler may replace a pull request at any moment.
    for (const pull of await chain.github('GET', `${chain.gitops}/pulls`))
      await mergeIfDue(pull).catch(() => undefined);
    await sleep(POLL_MS);
  }
  // Lets the last reports start their runs.
  await sleep(QUIET_MS);
}

/** Flux looks for a duplicate among the newest 50 statuses, so each of 200 members posts every time. */
async function idleMinutes(lab: Lab, { gitops, github }: Chain): Promise<number> {
  const members = Array.from({ length: FLEET }, (_, index) => `edge-${index}`);
  const registration = { environments: ['dev'], clusterType: 'default', healthTimeoutMinutes: 15 };
  const variables = Object.fromEntries(
    members.map((name) => [registrationName(name), JSON.stringify(registration)]),
  );
  await lab.setRepository({ name: gitops, variables });
  const { sha } = (await github('GET', `${gitops}/git/ref/heads/dev`)).object;
  const round = await minutesDuring(lab, async () => {
    for (const name of members) {
      const context = reportContext(name, 'dev');
      const status = { context, state: 'success', description: HEALTHY_DESCRIPTION };
      await github('POST', `${gitops}/statuses/${sha}`, status);
      // One at a time, since a run that GitHub drops from a queue would be free.
      await lab.workflowRuns();
    }
  });
  return round * REPORTS_A_DAY;
}

export const actionsMinutes = (): Promise<Row[]> =>
  inLab(async (lab) => {
    const chain = chainOf(lab, 'lab-user');
    await install(lab);
    await promote(lab, chain, 'once stamped', 'first');
    const rows: Row[] = [];
    for (const merging of ['once stamped', 'at once'] as const) {
      console.error(`  merged ${merging}`);
      const label = merging.replace(' ', '-');
      const minutes = await minutesDuring(lab, () => promote(lab, chain, merging, label));
      rows.push(
        bound(`A commit through three environments, merged ${merging}`, minutes, 20, 'min'),
      );
    }
    const idle = await idleMinutes(lab, chain);
    return [...rows, bound(`An idle day with ${FLEET} members`, idle, 0, 'min')];
  });
