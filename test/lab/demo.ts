/** Runs inside the lab: `npm run demo`. */
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { eventually } from './eventually.js';
import { STAMP_FILE } from './stamp.js';
import { PROJECT } from './tools.js';

const CONTROL_PLANE = 'lab-user/kalypso-control-plane';
const GITOPS = 'lab-user/kalypso-gitops';
const cwd = await mkdtemp(join(tmpdir(), 'kalypso-demo-'));
const run = execa({ cwd, stdio: 'inherit' });
const heading = (text: string) => console.log(`\n=== ${text}\n`);
const github = async (path: string, ...more: string[]) =>
  JSON.parse((await execa('gh', ['api', `repos/${path}`, ...more])).stdout);

async function control(name: string, input?: object) {
  const body = JSON.stringify(input);
  const reply = await fetch(`${process.env.LAB_URL}/${name}`, { method: 'POST', body });
  if (!reply.ok) throw new Error(`${name}: ${await reply.text()}`);
}

async function bootstrap(args: string) {
  heading(`kalypso-bootstrap ${args}`);
  await run('node', [join(PROJECT, 'dist/lib/cli.js'), ...args.split(' ')]);
}

/** Merges the pull request for an environment, once one of its files has this text. */
async function merge(environment: string, file: string, text: string) {
  await eventually(async () => {
    const [{ number, html_url, head }] = await github(`${GITOPS}/pulls?base=${environment}`);
    const { content } = await github(`${GITOPS}/contents/${file}?ref=${head.ref}`);
    if (!atob(content).includes(text)) throw new Error(`${html_url} lacks "${text}".`);
    await github(`${GITOPS}/pulls/${number}/merge`, '--method', 'PUT');
    heading(`Merged ${html_url} into ${environment}`);
  });
}

/** Prints each new status of main's newest commit, until this environment is done with it. */
async function follow(environment: string, shown: Set<string>) {
  await eventually(async () => {
    const { statuses } = await github(`${CONTROL_PLANE}/commits/main/status`);
    for (const { context, state, description } of statuses) {
      const line = `${context}  ${state}  ${description}`;
      if (!shown.has(line)) console.log(line);
      shown.add(line);
    }
    if (![...shown].some((line) => line.startsWith(`kalypso/${environment}  success`)))
      throw new Error(`The commit has not passed ${environment}.`);
  });
}

async function promote() {
  heading('Adding a label to every namespace, in a clone of the control plane');
  await run`git clone --quiet https://github.com/${CONTROL_PLANE} plane`;
  const template = join(cwd, 'plane/templates/namespace.yaml');
  const text = await readFile(template, 'utf8');
  await writeFile(template, text.replace(/^( +)labels:\n/m, '$&$1  cost-center: retail\n'));
  await run`git -C plane --no-pager diff`;
  await control('enableWorkflows');
  await run`git -C plane commit --quiet --all --message ${'Label each namespace'}`;
  await run`git -C plane push --quiet`;
  const { sha: commit } = (await github(`${CONTROL_PLANE}/git/ref/heads/main`)).object;
  const shown = new Set<string>();
  for (const environment of ['dev', 'stage']) {
    await merge(environment, STAMP_FILE, commit);
    await follow(environment, shown);
  }
}

try {
  await control('enablePullRequests');
  await control('addCluster', { name: 'east1' });
  await bootstrap('--create-cluster --create-repos --environments dev,stage --non-interactive');
  await bootstrap('preview --env dev');
  await merge('dev', 'default/sample-web/reconciler.yaml', 'Kustomization');
  await bootstrap('member add east1 --env dev,stage --member-context east1 --non-interactive');
  heading('On the member');
  await run`kubectl --context east1 --namespace dev-default-sample-web get deployments`;
  await promote();
  await bootstrap('member list');
  heading('What was real');
  console.log(`Real: Terraform, its four providers, Helm, git, two Kubernetes API servers,
and the workflows' steps.
Simulated: Azure and GitHub, so the links above lead nowhere; the two published charts;
the kubelet, so no container ran; and the controllers of Flux and the scheduler.
The scheduler's stand-in renders with the same code as preview.
All of it is gone now. docs/lab.md says more.`);
} catch (error) {
  console.error((error as Error).message);
  process.exitCode = (error as { exitCode?: number }).exitCode ?? 1;
} finally {
  await rm(cwd, { recursive: true });
}
