import { readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { plantBystanders } from '../e2e/bystanders.js';
import { CLI, revealPlan } from '../e2e/cli.js';
import { eventually } from '../lab/eventually.js';
import { CRDS } from '../lab/kubernetes/client.js';
import { type Lab, startLab } from '../lab/lab.js';
import type { Fault, LoggedRequest } from '../lab/traffic.js';
import { settled } from './compare.js';
import type { Pair } from './pairs.js';
import { worldOf } from './world.js';

const RUN_LIMIT_MS = 400_000;
/** Keeps a run that waits in vain from taking the default time. */
const CONFIG = 'scheduler:\n  timeoutMinutes: 2\n';

export interface Run {
  exitCode?: number;
  /** The codes of its errors. */
  errors: string[];
  requests: LoggedRequest[];
  /** The command, its exit code and what it reported, for a failure's message. */
  account: string;
}

/** A lab that is ready for a pair's first command, with bystanders in it. */
export class Stage {
  private constructor(
    private readonly lab: Lab,
    private readonly pair: Pair,
    private readonly context: string,
  ) {}

  expectBystandersUnchanged!: () => Promise<void>;

  static async start(pair: Pair): Promise<Stage> {
    const lab = await startLab();
    try {
      revealPlan(lab);
      const stage = new Stage(lab, pair, await lab.startKubernetesFront());
      await stage.writeConfig(CONFIG);
      if (pair.controlPlaneCluster) await lab.addCluster({ name: pair.controlPlaneCluster });
      if (pair.base) await stage.succeed(pair.base.line);
      stage.expectBystandersUnchanged = await plantBystanders(lab, pair.bystanders);
      if (pair.base) await settled(stage.look, pair.base.arrives);
      return stage;
    } catch (error) {
      await lab.stop();
      throw error;
    }
  }

  readonly look = () => worldOf(this.lab, { isOnAks: this.pair.service === 'azure' });
  readonly stop = () => this.lab.stop();
  readonly readConfig = () => readFile(join(this.lab.dir, 'kalypso.yaml'), 'utf8');
  readonly writeConfig = (text: string) => writeFile(join(this.lab.dir, 'kalypso.yaml'), text);

  async run(line: string, faults: Fault[] = []): Promise<Run> {
    const { lab } = this;
    const earlier = lab.requests().length;
    const words = line.replace('CONTEXT', this.context).split(' ');
    faults.forEach(lab.fault);
    const run = lab.run({ reject: false, timeout: RUN_LIMIT_MS, stdin: 'ignore' });
    const { exitCode, stdout, stderr, timedOut } = await run('node', [CLI, ...words, '--json']);
    lab.clearFaults();
    this.requireNoToken(line, stdout + stderr);
    const problems = stderr
      .split('\n')
      .filter(Boolean)
      .map(parseEvent)
      .filter(({ type }) => ['error', 'warning', 'crash'].includes(type));
    const said = problems.map(({ code = '', message }) => `  ${code} ${message}`.slice(0, 600));
    return {
      exitCode: timedOut ? undefined : exitCode,
      errors: problems.filter(({ type }) => type === 'error').map(({ code }) => code),
      requests: lab.requests().slice(earlier),
      account: [`\`${line}\` ${timedOut ? 'timed out' : `exited ${exitCode}`}`, ...said].join('\n'),
    };
  }

  private requireNoToken(line: string, output: string): void {
    for (const [name, token] of Object.entries(this.lab.env).filter(([one]) => /_TOKEN$/.test(one)))
      if (output.includes(token) || output.includes(btoa(token)))
        throw new Error(`\`${line}\` printed ${name}.`);
  }

  async succeed(line: string): Promise<Run> {
    const run = await this.run(line);
    if (run.exitCode !== 0) throw new Error(`Expected exit 0, but ${run.account}`);
    return run;
  }

  /**
   * Clears what a removal leaves by design, so that the next install makes the same writes as the
   * first. Returns false when only a new lab will do.
   */
  async reset(): Promise<boolean> {
    const { lab } = this;
    const { base, controlPlaneCluster } = this.pair;
    if (base && !controlPlaneCluster) return true;
    if (this.pair.service === 'azure') return false;
    await lab.kubernetes.delete(CRDS);
    if (!base) {
      for (const name of await readdir(lab.dir)) await rm(join(lab.dir, name), { recursive: true });
      await this.writeConfig(CONFIG);
    }
    await eventually(async () => {
      if ((await lab.kubernetes.list(CRDS)).length > 0) throw new Error('The CRDs do not go.');
    });
    return true;
  }
}

function parseEvent(line: string) {
  try {
    return JSON.parse(line);
  } catch {
    return { type: 'crash', message: line };
  }
}
