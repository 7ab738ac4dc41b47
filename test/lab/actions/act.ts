import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { stringify } from 'yaml';
import type { Sandbox } from '../environment.js';
import { fullName } from '../github/model.js';
import { LOOPBACK } from '../http.js';
import { tool } from '../tools.js';
import type { Trigger } from './triggers.js';

export type Values = Record<string, string>;

export interface JobRequest {
  trigger: Trigger;
  runId: number;
  id: string;
  /** The job as a workflow defines it. */
  job: any;
  /** The outputs of the jobs that it needs, none of which failed. */
  needs: Record<string, Values>;
  vars: Values;
  secrets: Values;
}

export interface JobResult {
  conclusion: 'success' | 'failure' | 'skipped';
  outputs: Values;
  log: string;
}

const RUNNER = 'ubuntu-latest';
const OUTPUT_PREFIX = 'LAB_OUTPUT_';

const mapEntries = <From, To>(
  record: Record<string, From>,
  change: (key: string, value: From) => [string, To],
) => Object.fromEntries(Object.entries(record).map(([key, value]) => change(key, value)));

/**
 * act has one token and one set of variables for a whole run, where GitHub has them for each job.
 * So it gets one job at a time: earlier jobs only replay their outputs, and a last step saves this
 * one's.
 */
function singleJobWorkflow({ trigger, id, job, needs }: JobRequest, resultFile: string) {
  const replays = mapEntries(needs, (need, outputs) => [
    need,
    {
      'runs-on': RUNNER,
      outputs: mapEntries(outputs, (name) => [name, `\${{ github.event.needs.${need}.${name} }}`]),
      steps: [{ run: 'true' }],
    },
  ]);
  const save = {
    name: 'Complete job',
    if: 'always()',
    env: mapEntries(job.outputs ?? {}, (name, value) => [OUTPUT_PREFIX + name, value]),
    run: `env -0 > '${resultFile}'`,
  };
  const jobs = { ...replays, [id]: { ...job, steps: [...job.steps, save] } };
  return { ...trigger.workflow.definition, jobs };
}

function savedOutputs(environment: string): Values {
  const pattern = new RegExp(`^${OUTPUT_PREFIX}([^=]+)=(.*)$`, 's');
  return Object.fromEntries(
    environment.split('\0').flatMap((entry) => {
      const [, name, value] = pattern.exec(entry) ?? [];
      return name ? [[name, value!]] : [];
    }),
  );
}

/** Runs one job with the real act, on this machine and without Docker. */
export async function runJob(
  request: JobRequest,
  sandbox: Sandbox,
  cancelSignal: AbortSignal,
): Promise<JobResult> {
  const { trigger, runId, id, needs, vars, secrets } = request;
  const home = await mkdtemp(join(sandbox.dir, 'job-'));
  const [checkout, resultFile] = [join(home, 'checkout'), join(home, 'result')];
  const file = async (name: string, text: string) => {
    await writeFile(join(home, name), text);
    return join(home, name);
  };
  // A home of its own, so that the job has no credential but its token.
  const run = execa({ extendEnv: false, env: { ...sandbox.env, HOME: home }, stdin: 'ignore' });
  try {
    await run`git clone --quiet --local --no-checkout ${trigger.repository.git.dir} ${checkout}`;
    await run`git -C ${checkout} checkout --quiet -B ${trigger.branch} ${trigger.sha}`;
    const workflow = stringify(singleJobWorkflow(request, resultFile), { lineWidth: 0 });
    const args = [
      ...[trigger.event, '--job', id, '--actor', trigger.actor, '--directory', checkout],
      ...['--workflows', await file('workflow.yaml', workflow)],
      ...['--eventpath', await file('event.json', JSON.stringify({ ...trigger.payload, needs }))],
      ...['--var-file', await file('vars.yaml', JSON.stringify(vars))],
      ...['--secret-file', await file('secrets.yaml', JSON.stringify(secrets))],
      ...['--env', `GITHUB_REPOSITORY=${fullName(trigger.repository)}`],
      ...['--env', `GITHUB_RUN_ID=${runId}`],
      ...['--platform', `${RUNNER}=-self-hosted`, '--container-daemon-socket', '-'],
      ...['--action-offline-mode', '--no-cache-server'],
      ...['--cache-server-addr', LOOPBACK, '--artifact-server-addr', LOOPBACK],
    ];
    const options = { cwd: home, all: true, reject: false, cancelSignal } as const;
    const { failed, all: log } = await run(options)(tool('act'), args);
    const saved = await readFile(resultFile, 'utf8').catch(() => undefined);
    const unfailed = saved === undefined ? 'skipped' : 'success';
    return { conclusion: failed ? 'failure' : unfailed, outputs: savedOutputs(saved ?? ''), log };
  } finally {
    await rm(home, { recursive: true, maxRetries: 5 });
  }
}

/** Has act evaluate a job's `if`, and the names of its environment and concurrency group. */
export function placementProbe({ needs, if: condition, environment, concurrency }: any) {
  const outputs = {
    environment: environment?.name ?? environment ?? '',
    group: concurrency?.group ?? concurrency ?? '',
  };
  return { 'runs-on': RUNNER, needs, if: condition, outputs, steps: [] };
}
