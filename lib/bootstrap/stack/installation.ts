import { existsSync, readFileSync } from 'node:fs';
import { Confirmation } from '../journal/confirm.js';
import { Journal } from '../journal/journal.js';
import type { Services } from '../../services/services.js';
import { amend, type Config, type LoadedConfig, type Settings } from '../../config/load.js';
import type { Problem } from '../../base/errors.js';
import type { Io, Warning } from '../../base/io.js';
import type { DirectChange } from '../resources/change.js';
import type { Connection } from '../../services/connect.js';
import type { Invocation } from '../../base/invocation.js';
import type { StackTarget } from './stack-target.js';
import type { Stack } from './stack.js';
import type { StackCluster } from '../../config/stack-props.js';
import type { TokenValues } from '../preflight/supply-tokens.js';

/** One installation as one command works on it: its settings, credentials, stack and journal. */
export class Installation {
  /** The command's invocation, in which suggested commands act on this stack. */
  readonly invocation: Invocation;
  readonly stack: Stack;
  readonly confirmation: Confirmation;
  readonly journal: Journal = new Journal(this);
  /** The tokens that Terraform stores, once the preflight has settled them. */
  tokens: TokenValues = {};
  /** Set while the state is still where an earlier `state` setting put it. */
  stateMove?: DirectChange;
  readonly #told = new Set<string>();

  constructor(
    invocation: Invocation,
    public loaded: LoadedConfig,
    readonly target: StackTarget,
    readonly connection: Connection,
    /** The tools and credentials that are missing, to be reported with whatever else is wrong. */
    readonly missingPrerequisites: readonly Problem[],
    openStack: (installation: Installation) => Stack,
  ) {
    const { io } = invocation;
    const commands = io.commands.forStack(target.selector);
    this.invocation = { ...invocation, io: { ...io, commands } };
    this.confirmation = new Confirmation(invocation, () => this.journal.hasBegun);
    this.stack = openStack(this);
  }

  get io(): Io {
    return this.invocation.io;
  }

  get config(): Config {
    return this.loaded.config;
  }

  /** The cluster that this stack is on. Use it, and not `config.cluster`, in code for any stack. */
  get cluster(): StackCluster {
    return this.target.cluster(this.config);
  }

  get services(): Services {
    return this.connection.services;
  }

  amend(settings: Settings): void {
    this.loaded = amend(this.loaded, settings);
  }

  save(): void {
    const { saveTo } = this.loaded;
    const text = (): string | false => existsSync(saveTo) && readFileSync(saveTo, 'utf8');
    const before = text();
    this.loaded = this.target.save(this.invocation, this.loaded);
    if (text() !== before) this.io.writes.note();
  }

  /** Tells each warning once, although the preflight may run several times in one command. */
  warnOnce(warning: Warning): void {
    if (!this.#told.has(warning.message)) this.io.tell({ type: 'warning', ...warning });
    this.#told.add(warning.message);
  }
}
