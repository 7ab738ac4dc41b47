import { bootstrap, report } from '../e2e/cli.js';
import { GITOPS, installationOn, PLANE } from '../many-workloads.js';
import { bound, figure, inLab, median, ratio, type Row } from './measure.js';
import { marginal } from './offline.js';

const SIZES = [1, 200, 2000];
const ROUNDS = 5;
const REPORT_CPU = `--import=data:text/javascript,process.on('exit',()=>console.error(JSON.stringify(process.cpuUsage())))`;

/** Measures the command's own CPU time, because the stand-in's work on each archive is not ours. */
export const listingWorkloads = (): Promise<Row[]> =>
  inLab(async (lab) => {
    const preview = () => report(lab, `preview ${PLANE}`);
    const installation = installationOn({ ...lab, preview });
    await installation.seed();
    const shop = await installation.rendered();
    for (const [environment, files] of Object.entries(shop))
      await installation.commitTo(GITOPS, environment, files);

    async function list(size: number) {
      const earlier = lab.requests().length;
      const env = { NODE_OPTIONS: REPORT_CPU };
      const run = await bootstrap(lab, `workload list --quiet --control-plane-repo ${PLANE}`, {
        env,
      });
      if (run.stdout.match(/v1\.0\.0 healthy/g)?.length !== 3 * size)
        throw new Error(`workload list says: ${run.all?.slice(0, 2000)}`);
      const { user, system } = JSON.parse(run.stderr);
      return { seconds: (user + system) / 1e6, calls: lab.requests().length - earlier };
    }

    const [seconds, calls]: [number[], number[]] = [[], []];
    for (const size of SIZES) {
      await installation.addCopies(shop, size - 1);
      const runs = [];
      for (let round = 0; round < ROUNDS; round++) runs.push(await list(size));
      seconds.push(median(runs.map((run) => run.seconds)));
      calls.push(runs[0]!.calls);
      console.error(`  ${size}: ${figure(seconds.at(-1)!)} s of CPU, ${calls.at(-1)} calls`);
    }
    return [
      bound('GitHub calls of `workload list`, 200 workloads in 3 environments', calls[1]!, 30),
      ratio(
        'Each workload from 200 to 2,000, in `workload list`',
        marginal(SIZES, seconds, 1000),
        'up to 200',
        1.2,
        'ms',
      ),
    ];
  });
