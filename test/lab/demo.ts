/** Runs inside the lab: `npm run demo`. */
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { eventually } from './eventually.js';
import { PROJECT } from './tools.js';

const cwd = await mkdtemp(join(tmpdir(), 'kalypso-demo-'));
const run = execa({ cwd, stdio: 'inherit' });
const heading = (text: string) => console.log(`\n=== ${text}\n`);

async function bootstrap(args: string) {
  heading(`kalypso-bootstrap ${args}`);
  await run('node', [join(PROJECT, 'dist/lib/cli.js'), ...args.split(' ')]);
}

async function showRepository(name: string) {
  heading(`lab-user/${name}`);
  const git = execa({
    cwd: join(process.env.LAB_GIT_DIR!, 'lab-user', `${name}.git`),
    lines: true,
  });
  for (const branch of (await git`git branch --format=%(refname:short)`).stdout) {
    const files = (await git`git ls-tree -r --name-only ${branch}`).stdout;
    console.log([branch, ...files].join('\n  '));
  }
}

/** Merges the pull request that carries the sample to an environment. */
async function merge(environment: string) {
  const pulls = 'repos/lab-user/kalypso-gitops/pulls';
  await eventually(async () => {
    const { stdout } = await execa('gh', ['api', `${pulls}?base=${environment}`]);
    const [{ number, html_url, head }] = JSON.parse(stdout);
    const sample = `contents/default/sample-web/reconciler.yaml?ref=${head.ref}`;
    await execa('gh', ['api', pulls.replace('pulls', sample)]);
    heading(`Merging ${html_url}, from the stand-in scheduler`);
    await execa('gh', ['api', '--method', 'PUT', `${pulls}/${number}/merge`]);
  });
}

try {
  await fetch(`${process.env.LAB_URL}/enablePullRequests`, { method: 'POST' });
  await bootstrap('--create-cluster --create-repos --environments dev,stage --non-interactive');
  await showRepository('kalypso-control-plane');
  await bootstrap('preview --env dev');
  await merge('dev');
  await bootstrap('preview --env dev --workload sample');
  await showRepository('kalypso-gitops');
  heading('In the cluster');
  await run`kubectl get deployments,environments --all-namespaces`;
  await bootstrap('env list');
  heading('What was real');
  console.log(`Real: Terraform, its four providers, Helm, git, and Kubernetes' API server.
Simulated: Azure and GitHub, so the links above lead nowhere; the two charts;
the kubelet, so no container ran; and the controllers of Flux and the scheduler.
The scheduler's stand-in renders with the same code as preview.
All of it is gone now. docs/lab.md says more.`);
} catch (error) {
  process.exitCode = (error as { exitCode?: number }).exitCode ?? 1;
} finally {
  await rm(cwd, { recursive: true });
}
