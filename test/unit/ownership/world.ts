/** One installation's folder and services, and the real commands run against them. */
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { parseDocument } from 'yaml';
import { applyUp } from '../../../lib/bootstrap/apply/apply.js';
import { type ClusterAccess, Services } from '../../../lib/services/services.js';
import { amend, type LoadedConfig } from '../../../lib/config/load.js';
import { KalypsoError, refuse, type RemovalResult } from '../../../lib/base/errors.js';
import { reportFailure } from '../../../lib/services/failure.js';
import { runFor } from '../../../lib/host.js';
import { Installation } from '../../../lib/bootstrap/stack/installation.js';
import type { Invocation } from '../../../lib/base/invocation.js';
import { readSettings, saveSettings } from '../../../lib/config/settings.js';
import { wholeInstallation } from '../../../lib/bootstrap/stack/stack-target.js';
import type { Event, PlannedChange, Prompts } from '../../../lib/base/io.js';
import { destroyInstallation } from '../../../lib/commands/destroy.js';
import { removeOneEnvironment } from '../../../lib/bootstrap/remove/remove-environment.js';
import { rollBack } from '../../../lib/bootstrap/remove/roll-back.js';
import { openForRemoval } from '../../../lib/bootstrap/remove/select.js';
import type { LiveInstallation } from '../../../lib/bootstrap/stack/live-installation.js';
import { State } from '../../../lib/services/terraform/state.js';
import { AzureApi, AzureModel, NODE_SIZE, REGION, SUBSCRIPTION } from './azure.js';
import { reconcile } from './controllers.js';
import { connectOctokit } from './github-api.js';
import { GitHubModel, OWNER } from './github.js';
import { Cluster, KubernetesApi } from './kubernetes.js';
import { child, Ledger, type Write } from './ledger.js';
import { MemoryStack } from './stack.js';
import { type Fault, found, Wire } from './wire.js';
import { findWorkloads } from '../../../lib/fleet/members/remove/environment.js';
import { MEMBER_KINDS } from '../../../lib/fleet/members/resources/kinds.js';

export interface WorldOptions {
  /** Installs into the team's cluster, and not into a new AKS cluster. */
  readonly bringsCluster?: boolean;
  readonly losesStateOnKill?: boolean;
}

export interface Command {
  readonly name: 'up' | 'env add' | 'env remove' | 'rollback' | 'destroy';
  readonly environment?: string;
  /** `--delete-repos` or `--delete-branches`. */
  readonly deletesMore?: boolean;
  readonly deleteWorkloads?: boolean;
  readonly allowDestroy?: boolean;
  /** @default '--yes' */
  readonly answer?: '--yes' | 'yes' | 'no' | 'nobody';
  readonly fault?: Fault;
  readonly outage?: RegExp;
  /** What a teammate does while the user reads the first plan. */
  readonly atPrompt?: () => void;
  /** What a teammate does between Terraform's plan and its apply. */
  readonly beforeApply?: () => void;
}

export interface Run extends Partial<Omit<RemovalResult, 'exitCode'>> {
  readonly exitCode: number | 'killed';
  readonly struck?: Fault['how'];
  /** What the plans listed before the first write. */
  readonly listed: readonly PlannedChange[];
  /** The text of those plans. */
  readonly shown: string;
  readonly writes: readonly Write[];
  /** Whether a service, the state or a file changed. */
  readonly hasChanged: boolean;
}

const TOKEN = 'token-of-the-model';

export class World {
  readonly ledger = new Ledger();
  readonly github = new GitHubModel(this.ledger);
  readonly azure = new AzureModel(this.ledger);
  readonly #folder = fs.mkdtempSync(path.join(tmpdir(), 'kalypso-ownership-'));
  state = new State();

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
      flux: charts,
      scheduler: charts,
    };
    const lines = Object.entries(settings).map(([key, is]) => `${key}: ${JSON.stringify(is)}\n`);
    fs.writeFileSync(path.join(this.#folder, 'kalypso.yaml'), lines.join(''));
    if (options.bringsCluster) this.addContext('shared');
  }

  close(): void {
    fs.rmSync(this.#folder, { recursive: true });
  }

  /** Edits the configuration file as a user would. */
  listEnvironments(names: readonly string[]): void {
    const file = path.join(this.#folder, 'kalypso.yaml');
    const settings = parseDocument(fs.readFileSync(file, 'utf8'));
    settings.set('environments', names);
    fs.writeFileSync(file, String(settings));
  }

  addContext(name: string): Cluster {
    const { ledger } = this;
    const item = ledger.add(ledger.root, 'cluster', name);
    return ledger.as('controller', () => new Cluster(ledger, item).boot());
  }

  /** @param place Defaults to the installation's own cluster. */
  cluster(place?: ClusterAccess): Cluster | undefined {
    const context = place ? place.kubeContext : this.options.bringsCluster && 'shared';
    const item = context
      ? child(this.ledger.root, 'cluster', context)
      : this.azure.cluster(place?.resourceGroup ?? 'fleet-rg', place?.name ?? 'fleet-cluster');
    return item && new Cluster(this.ledger, item);
  }

  run(command: Command): Promise<Run> {
    return this.#execute(command, (invocation, open) => perform(command, invocation, open));
  }

  /** Hands a test the installation as a removal sees it. */
  async inspect<T>(work: (live: LiveInstallation) => Promise<T>, outage?: RegExp): Promise<T> {
    let outcome: Promise<T> | undefined;
    await this.#execute({ name: 'destroy', outage }, async (invocation, open) => {
      outcome = openForRemoval(open(readSettings(invocation)), this.state, MEMBER_KINDS).then(work);
      await outcome;
    });
    return found(outcome);
  }

  async #execute(
    command: Command,
    work: (invocation: Invocation, open: Open) => Promise<RemovalResult | void>,
  ): Promise<Run> {
    const { answer = '--yes', allowDestroy } = command;
    const [stateBefore, filesBefore] = [this.state, this.#files()];
    const writes: Write[] = (this.ledger.writes = []);
    const stop = new AbortController();
    let filesAtKill: Map<string, string> | undefined;
    const wire = new Wire(this.ledger, {
      ...command,
      afterWrite: () => this.#reconcile(),
      onKill: () => {
        filesAtKill = this.#files();
        stop.abort();
      },
    });
    const listed: PlannedChange[] = [];
    let shown = '';
    const host = {
      cwd: this.#folder,
      // With no PATH, no real tool is ever found.
      env: { PATH: this.#folder, KALYPSO_SCHEDULER_TOKEN: TOKEN, KALYPSO_PROMOTION_TOKEN: TOKEN },
      signal: stop.signal,
      prompts: answer === 'yes' || answer === 'no' ? user(command) : undefined,
      onEvent(event: Event) {
        if (!('changes' in event) || wire.writeCount > 0) return;
        listed.push(...(event.changes ?? []));
        shown += event.message;
      },
    };
    this.#reconcile();
    const result = await runFor(host, { yes: answer === '--yes', allowDestroy }, (invocation) =>
      work(invocation, (loaded) => this.#open(invocation, loaded, wire, command)).then(
        (done) => done ?? { exitCode: 0 },
      ),
    ).catch(({ exitCode, problems }: KalypsoError) => ({ exitCode, errors: problems }));
    // The process of a killed run would have written nothing more.
    if (filesAtKill) this.#restore(filesAtKill);
    const hasChanged =
      writes.length > 0 ||
      this.state !== stateBefore ||
      String([...filesBefore]) !== String([...this.#files()]);
    const exitCode = wire.isDead ? 'killed' : result.exitCode;
    return { ...result, exitCode, struck: wire.struck, listed, shown, writes, hasChanged };
  }

  #open(invocation: Invocation, loaded: LoadedConfig, wire: Wire, command: Command): Installation {
    const octokit = connectOctokit(this.github, wire);
    const azure = new AzureApi(this.azure, wire);
    const reach = (place: ClusterAccess) => new KubernetesApi(found(this.cluster(place)), wire);
    class MemoryServices extends Services {
      override githubAs() {
        return octokit;
      }
      override azure = async () => azure;
      override kubernetes = async (place: ClusterAccess) => reach(place);
    }
    const login = { kind: 'secret', tenantId: '', clientId: '', secret: '' } as const;
    const connection = {
      githubToken: { value: TOKEN, source: 'GITHUB_TOKEN', variable: 'GITHUB_TOKEN' },
      services: new MemoryServices(invocation.env, invocation.io, login, TOKEN),
    };
    const stack = (self: Installation) => new MemoryStack(self, this, wire, command.beforeApply);
    const target = { ...wholeInstallation(loaded), findUsers: findWorkloads };
    return new Installation(invocation, loaded, target, connection, [], stack);
  }

  #reconcile(): void {
    const cluster = this.cluster();
    if (cluster) this.ledger.as('controller', () => reconcile(cluster, this.github));
  }

  #files(): Map<string, string> {
    const files = fs
      .readdirSync(this.#folder, { recursive: true, encoding: 'utf8' })
      .map((name) => path.join(this.#folder, name))
      .filter((file) => fs.statSync(file).isFile());
    return new Map(files.map((file) => [file, fs.readFileSync(file, 'utf8')]));
  }

  #restore(files: Map<string, string>): void {
    for (const file of this.#files().keys()) fs.rmSync(file);
    for (const [file, text] of files) fs.writeFileSync(file, text);
  }
}

type Open = (loaded: LoadedConfig) => Installation;

function user({ answer, atPrompt }: Command): Prompts {
  const once = [atPrompt];
  const agrees = (): boolean => (once.pop()?.(), answer === 'yes');
  return {
    confirm: async () => agrees(),
    text: async () => (agrees() ? 'fleet' : ''),
    choose: () => Promise.reject(new Error('No command here offers a choice.')),
  };
}

/** The steps of `lib/commands`, which open a real Terraform, without their health checks. */
async function perform(
  { name, environment = '', deletesMore = false, deleteWorkloads }: Command,
  invocation: Invocation,
  open: Open,
): Promise<RemovalResult | void> {
  const loaded = readSettings(invocation);
  const listed = loaded.config.environments;
  const others = listed.filter((one) => one.name !== environment);
  if (name === 'rollback') return rollBack(open(loaded));
  if (name === 'destroy') return destroyInstallation(open(loaded), deletesMore, deleteWorkloads);
  if (name === 'up') return bringUp(open(loaded));
  if (name === 'env add') {
    const environments = others.length < listed.length ? listed : [...listed, environment];
    const installation = open(amend(loaded, { environments }));
    if ((await installation.stack.state()).isEmpty) refuse('NO_STATE', 'No state.', '');
    return bringUp(installation);
  }
  if (others.length === 0) refuse('USAGE', 'It is the only environment.', '');
  const installation = open(amend(loaded, { environments: others }));
  const state = await installation.stack.idleState();
  const isKnown = state.addresses.some((one) => one.environment === environment);
  if (state.isEmpty || (others.length === listed.length && !isKnown))
    refuse('NO_STATE', 'No state.', '');
  const live = await openForRemoval(installation, state);
  return removeOneEnvironment(
    live,
    { name: environment, deleteBranches: deletesMore },
    findWorkloads,
    () => saveSettings(invocation, amend(readSettings(invocation), { environments: others })),
  );
}

async function bringUp(installation: Installation): Promise<void> {
  const { journal, io } = installation;
  try {
    await applyUp(installation);
    await journal.succeed();
  } catch (error) {
    if (!journal.hasBegun) throw error;
    await journal.fail();
    throw reportFailure(io, error);
  }
}
