import { reportingFleet } from '../e2e/gated-chain.js';
import { report, writeConfig } from '../e2e/cli.js';
import type { Lab } from '../lab/lab.js';
import { bootstrap, ROUNDS } from './applying.js';
import { bound, figure, inLab, paired, ratio, type Row, seconds } from './measure.js';

const FLEET = 200;

/** Two cores cannot run 20 API servers, so the members share one, each with its own cluster type. */
const listed = (count: number) => ({
  cluster: { kubeContext: 'lab' },
  repositories: { create: true },
  environments: ['dev'],
  members: Array.from({ length: count }, (_, index) => ({
    name: `edge${index}`,
    environments: ['dev'],
    clusterType: `edge${index}`,
    kubeContext: 'edge',
    ...(index > 0 && { flux: { install: false }, createSecret: false }),
  })),
});

async function plans(lab: Lab, count: number) {
  await writeConfig(lab, listed(count));
  await lab.resumeControllers();
  console.error(`  up to ${count}: ${figure(await bootstrap(lab, 'up'))} s`);
  // Their polling would count against the plan, on so few cores.
  await lab.pauseControllers();
  const [own, all] = await paired(
    ROUNDS,
    () => bootstrap(lab, 'plan --no-members --detailed-exitcode'),
    () => bootstrap(lab, 'plan --detailed-exitcode'),
  );
  return { own: own!, members: all! - own! };
}

export const manyMembers = () =>
  inLab(async (lab) => {
    await lab.addCluster({ name: 'edge' });
    const none = await plans(lab, 0);
    // The first member installs the Flux that the others use.
    await writeConfig(lab, listed(1));
    await lab.resumeControllers();
    await bootstrap(lab, 'up');
    const [five, twenty] = [await plans(lab, 5), await plans(lab, 20)];
    const each = [(twenty.members - five.members) / 15, five.members / 5];
    return [
      ratio('`plan --no-members` with 20 members', [twenty.own, none.own], 'with none', 1.1),
      ratio('Each member from 5 to 20, in a no-op `plan`', each, 'from 0 to 5', 1.2),
    ];
  });

export const manyReports = (): Promise<Row[]> =>
  inLab(async (lab) => {
    const { chain, pass } = await reportingFleet(lab, FLEET);
    const gate = await pass();
    if (!gate.shown?.includes(`Healthy on ${FLEET}`))
      throw new Error(`The gate says: ${gate.shown}`);

    const { controlPlane, gitops } = chain;
    await writeConfig(lab, {
      cluster: { kubeContext: 'lab' },
      repositories: { controlPlane, gitops },
    });
    const earlier = lab.requests().length;
    const time = await seconds(async () => {
      const { members } = await report(lab, 'member list');
      const healthy = members.filter(({ state }: { state: string }) => state === 'ok').length;
      if (healthy !== FLEET) throw new Error(`member list shows ${healthy} healthy members.`);
    });
    console.error(`  the gate: ${figure(gate.seconds)} s; member list: ${figure(time)} s`);
    return [
      bound(`GitHub calls of the gate, ${FLEET} members`, gate.requests, 30),
      bound(
        `GitHub calls of \`member list\`, ${FLEET} members`,
        lab.requests().length - earlier,
        30,
      ),
    ];
  });
