/** One installation's folder and services, and the real commands run against them. */
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { parse, stringify } from 'yaml';
import type { KalypsoError, RemovalResult } from '../../../lib/base/errors.js';
import type { Event, PlannedChange, Prompts } from '../../../lib/base/io.js';
import type { LiveInstallation } from '../../../lib/bootstrap/stack/live-installation.js';
import type { Host } from '../../../lib/host.js';
import { State } from '../../../lib/services/terraform/state.js';
import { AzureApi, AzureModel, NODE_SIZE, REGION, SUBSCRIPTION } from './azure.js';
import { connectedTo, type Outside } from './boundary.js';
import { callRunner } from './command-line.js';
import { reconcile } from './controllers.js';
import { connectOctokit } from './github-api.js';
import { GitHubModel, OWNER } from './github.js';
import { Cluster, KubernetesApi } from './kubernetes.js';
import { child, childrenOf, Ledger, type Write } from './ledger.js';
import { MemoryTerraform } from './terraform.js';
import { fail, type Fault, found, Wire } from './wire.js';

export interface WorldOptions {
  /** Installs into the team's cluster, and not into a new AKS cluster. */
  readonly bringsCluster?: boolean;
  /** A remote backend gets the state only now and then, so a kill loses the run's part of it. */
  readonly losesStateOnKill?: boolean;
  /** Keys of `kalypso.yaml` that replace the usual ones. */
  readonly settings?: object;
}

/** What happens around one command. */
export interface Circumstances {
  /** What the user answers at each prompt. @default - nobody is asked */
  readonly answer?: '--yes' | 'yes' | 'no' | 'nobody';
  readonly fault?: Fault;
  readonly outage?: RegExp;
  /** What a teammate does while the user reads the first plan. */
  readonly atPrompt?: () => void;
  /** What a teammate does between Terraform's plan and its apply. */
  readonly beforeApply?: () => void;
  readonly env?: NodeJS.ProcessEnv;
  /** Another folder below the world's, such as a teammate's clone. */
  readonly folder?: string;
}

/** A command as the property test generates it. Its `answer` is `--yes` by default. */
export interface Command extends Circumstances {
  readonly name: 'up' | 'env add' | 'env remove' | 'rollback' | 'destroy';
  readonly environment?: string;
  /** `--delete-repos` or `--delete-branches`. */
  readonly deletesMore?: boolean;
  readonly deleteWorkloads?: boolean;
  readonly allowDestroy?: boolean;
}

/** The command's result, or the details of its failure, and what the world saw of it. */
export interface Run extends Partial<Omit<RemovalResult, 'exitCode'>> {
  readonly exitCode: number | 'killed';
  readonly struck?: Fault['how'];
  /** What the plans listed before the first write. */
  readonly listed: readonly PlannedChange[];
  /** The text of those plans. */
  readonly shown: string;
  /** The codes of the errors and of the warnings. */
  readonly codes: readonly string[];
  readonly warned: readonly string[];
  /** Every message and remedy. */
  readonly said: string;
  readonly writes: readonly Write[];
  /** Whether a service, a state or a file changed. */
  readonly hasChanged: boolean;
  /** The files that were written or deleted. */
  readonly changedFiles: readonly string[];
  readonly [field: string]: any;
}

type Place = { kubeContext?: string; resourceGroup?: string; name?: string };

/** The world's own files, and the working files that even a refused command may write. */
const SCRATCH = /^(scratch|stack|\.gitignore|backend\.json)$/;

export class World {
  readonly ledger = new Ledger();
  readonly github = new GitHubModel(this.ledger);
  readonly azure = new AzureModel(this.ledger);
  /** The states of every backend but `local`, by its settings. */
  readonly remoteStates = new Map<string, string>();
  readonly folder = fs.mkdtempSync(path.join(tmpdir(), 'kalypso-ownership-'));
  readonly scratch = path.join(this.folder, 'scratch');
  readonly env: NodeJS.ProcessEnv = {
    PATH: this.scratch,
    HOME: this.scratch,
    TF_CLI_CONFIG_FILE: path.join(this.scratch, 'terraformrc'),
    GITHUB_API_URL: 'http://127.0.0.1:9',
    GITHUB_TOKEN: this.github.addToken({ scopes: ['repo', 'workflow', 'delete_repo'] }),
    KALYPSO_SCHEDULER_TOKEN: this.github.addToken({ scopes: ['repo'] }),
    KALYPSO_PROMOTION_TOKEN: this.github.addToken({ scopes: ['repo'] }),
    KALYPSO_MEMBER_TOKEN: this.github.addToken({
      permissions: { contents: 'read', statuses: 'write' },
    }),
    ARM_TENANT_ID: 'tenant-of-the-model',
    ARM_CLIENT_ID: 'client-of-the-model',
    ARM_CLIENT_SECRET: 'secret-of-the-model',
    ARM_SUBSCRIPTION_ID: SUBSCRIPTION,
  };
  /** The clients that one run gets. */
  connect = (wire: Wire): Omit<Outside, 'terraform'> => ({
    github: (token) => connectOctokit(this.github, wire, token),
    azure: () => new AzureApi(this.azure, wire),
    kubernetes: (place) =>
      new KubernetesApi(this.cluster(place) ?? fail(503, 'No such host'), wire),
  });
  #reconciledAt?: number;

  constructor(readonly options: WorldOptions = {}) {
    const charts = { chartRepository: 'oci://127.0.0.1/charts' };
    const aks = { create: true, location: REGION, nodeSize: NODE_SIZE };
    const settings = {
      name: 'fleet',
      cluster: options.bringsCluster
        ? { kubeContext: 'shared' }
        : { ...aks, subscriptionId: SUBSCRIPTION },
      repositories: { create: true },
      github: { user: OWNER },
      environments: ['dev', 'prod'],
      flux: { ...charts },
      scheduler: { ...charts, timeoutMinutes: 1 },
      ...options.settings,
    };
    this.write('kalypso.yaml', stringify(settings));
    // The checks look for these on PATH.
    for (const tool of ['terraform', 'kubectl', 'git'])
      this.write(`scratch/${tool}`, '#!/bin/sh\nexit 127\n', 0o755);
    if (options.bringsCluster) this.addContext('shared');
  }

  close(): void {
    fs.rmSync(this.folder, { recursive: true });
  }

  /** A file of the folder, if it exists. */
  read(file: string): string | undefined {
    const place = path.join(this.folder, file);
    return fs.existsSync(place) ? fs.readFileSync(place, 'utf8') : undefined;
  }

  write(file: string, text: string, mode?: number): void {
    const place = path.join(this.folder, file);
    fs.mkdirSync(path.dirname(place), { recursive: true });
    fs.writeFileSync(place, text, { mode });
  }

  delete(file: string): void {
    fs.rmSync(path.join(this.folder, file), { force: true });
  }

  get settings(): any {
    return parse(found(this.read('kalypso.yaml')));
  }

  /** Edits the configuration file as a user would. */
  edit(change: (settings: any) => void): void {
    const { settings } = this;
    change(settings);
    this.write('kalypso.yaml', stringify(settings));
  }

  listEnvironments(names: readonly string[]): void {
    this.edit((settings) => (settings.environments = names));
  }

  /** The control plane's local state. */
  get state(): State {
    return new State(JSON.parse(this.read('.kalypso/fleet/terraform.tfstate') || '{}'));
  }

  addContext(name: string): Cluster {
    const { ledger } = this;
    const item = ledger.add(ledger.root, 'cluster', name);
    return ledger.as('controller', () => new Cluster(ledger, item).boot());
  }

  /** @param place Defaults to the installation's own cluster. */
  cluster(place?: Place): Cluster | undefined {
    const context = place ? place.kubeContext : this.options.bringsCluster && 'shared';
    const item = context
      ? child(this.ledger.root, 'cluster', context)
      : this.azure.cluster(place?.resourceGroup ?? 'fleet-rg', place?.name ?? 'fleet-cluster');
    return item && new Cluster(this.ledger, item.data.frontOf ?? item);
  }

  /** Runs a command line, such as `member add east --env dev --member-context east`. */
  cli(line: string, circumstances: Circumstances = {}): Promise<Run> {
    return this.#execute(circumstances, (host) => callRunner(line, host));
  }

  run({ name, environment, answer = '--yes', ...command }: Command): Promise<Run> {
    const words = [
      name,
      name.startsWith('env ') && environment,
      answer === '--yes' && answer,
      command.deletesMore && (name === 'destroy' ? '--delete-repos' : '--delete-branches'),
      command.deleteWorkloads && '--delete-workloads',
      command.allowDestroy && '--allow-destroy',
    ];
    return this.cli(words.filter(Boolean).join(' '), { ...command, answer });
  }

  /** Hands a test the installation as a removal sees it. */
  async inspect<T>(work: (live: LiveInstallation) => Promise<T>, outage?: RegExp): Promise<T> {
    const { inspect } = await import('./inspect.js');
    let outcome: Promise<T> | undefined;
    const { said } = await this.#execute({ outage }, (host) =>
      inspect(host, (live) => (outcome = work(live))),
    );
    return outcome ?? Promise.reject(new Error(said));
  }

  /** Lets Flux and the scheduler catch up on every cluster. Commands do this by themselves. */
  reconcile(): void {
    const { ledger } = this;
    const holders = [ledger.root, ...childrenOf(ledger.root, 'group')];
    for (const item of holders.flatMap((holder) => childrenOf(holder, 'cluster')))
      ledger.as('controller', () => reconcile(new Cluster(ledger, item), this.github));
    this.#reconciledAt = ledger.changeCount;
  }

  async #execute(given: Circumstances, work: (host: Host) => Promise<object>): Promise<Run> {
    const [filesBefore, statesBefore] = [this.#files(), String([...this.remoteStates])];
    const writes: Write[] = (this.ledger.writes = []);
    const stop = new AbortController();
    let filesAtKill: Map<string, string> | undefined;
    const wire = new Wire(this.ledger, {
      ...given,
      beforeRequest: () => this.#reconciledAt !== this.ledger.changeCount && this.reconcile(),
      onKill: () => {
        if (!this.options.losesStateOnKill) terraform.saveStates();
        filesAtKill = this.#files();
        stop.abort();
      },
    });
    const terraform = new MemoryTerraform(this, wire, given.beforeApply);
    const outside: Outside = { ...this.connect(wire), terraform: (call) => terraform.run(call) };
    const events: any[] = [];
    const plans: any[] = [];
    const host: Host = {
      cwd: path.join(this.folder, given.folder ?? ''),
      env: { ...this.env, ...given.env },
      signal: stop.signal,
      prompts: given.answer === 'yes' || given.answer === 'no' ? user(given) : undefined,
      onEvent(event: Event) {
        if (event.type !== 'debug' && event.type !== 'step') events.push(event);
        if ('changes' in event && wire.writeCount === 0) plans.push(event);
      },
    };

    this.reconcile();
    const result = await connectedTo(outside, () => work(host)).catch((error: KalypsoError) => {
      if (!error.problems) throw error;
      return { ...error.details, exitCode: error.exitCode, errors: error.problems };
    });
    this.reconcile();
    // The process of a killed run would have written nothing more.
    if (filesAtKill) this.#restore(filesAtKill);
    const files = this.#files();
    const changedFiles = [...new Set([...filesBefore.keys(), ...files.keys()])].filter(
      (file) => filesBefore.get(file) !== files.get(file),
    );
    const codesOf = (type: string) => events.filter((one) => one.type === type).map((e) => e.code);
    return {
      exitCode: 0,
      ...result,
      ...(wire.isDead && { exitCode: 'killed' }),
      struck: wire.struck,
      listed: plans.flatMap(({ changes }) => changes ?? []),
      shown: plans.map(({ message }) => message).join(''),
      codes: codesOf('error'),
      warned: codesOf('warning'),
      said: events.map(({ message, remedy = '' }) => `${message} ${remedy}`.trimEnd()).join('\n'),
      writes,
      changedFiles,
      hasChanged:
        writes.length > 0 ||
        statesBefore !== String([...this.remoteStates]) ||
        changedFiles.length > 0,
    };
  }

  #files(folder = this.folder): Map<string, string> {
    const entries = fs.readdirSync(folder, { withFileTypes: true });
    return new Map(
      entries
        .filter(({ name }) => !SCRATCH.test(name))
        .flatMap((entry): [string, string][] => {
          const file = path.join(folder, entry.name);
          return entry.isFile() ? [[file, fs.readFileSync(file, 'utf8')]] : [...this.#files(file)];
        }),
    );
  }

  #restore(files: Map<string, string>): void {
    for (const file of this.#files().keys()) fs.rmSync(file);
    for (const [file, text] of files) this.write(path.relative(this.folder, file), text);
  }
}

function user({ answer, atPrompt }: Circumstances): Prompts {
  const once = [atPrompt];
  const agrees = (): boolean => (once.pop()?.(), answer === 'yes');
  return {
    // A rollback is a command of its own here, so that each run has one plan before its writes.
    confirm: async (question) => !question.startsWith('Roll this run back') && agrees(),
    text: async () => (agrees() ? 'fleet' : ''),
    choose: () => Promise.reject(new Error('No command here offers a choice.')),
  };
}
