import { createHash } from 'node:crypto';
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { devNull } from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { KalypsoError, messageOf } from '../../base/errors.js';
import { State, type StateFile } from './state.js';
import { ownPrefix } from '../../config/working-files.js';
import type { TerraformEvent } from './events.js';
import { withPluginCache } from './plugin-cache.js';
import { runTerraform, type Terraform } from './process.js';
import { withProviderOverrides } from './provider-overrides.js';
import { type ResourceChange, resourceChanges } from './shown-plan.js';
import { type Files, writeModules } from '../../../constructs/terraform/module-files.js';
import type { Move } from '../../../constructs/terraform/moves.js';
import { providerOf } from '../../../constructs/terraform/state-addresses.js';

/**
 * While an Azure blob's lock is taken or released, it has a lease and no holder's name for a moment.
 * Terraform then gives up at once, whatever its lock timeout.
 */
const LOCK_CHANGES_HANDS = /Error acquiring the state lock.*terraformlockid\W+was\s+empty/s;
const LOCK_HANDOVER_MS = 2000;

type Block = Record<string, unknown>;

export interface StackJson {
  readonly terraform: { readonly required_providers: Block };
  readonly provider?: Block;
  readonly resource?: Record<string, Block>;
  readonly data?: Block;
  readonly module?: Record<string, { readonly source: string }>;
  readonly moved?: readonly Move[];
  /** The local modules, which go beside the JSON and not into it. */
  readonly files?: Files;
}

export interface SavedPlan {
  readonly changes: readonly ResourceChange[];
  /** Whether applying it would change nothing, not even an ownership record. */
  readonly isEmpty: boolean;
  apply(onEvent: (event: TerraformEvent) => void): Promise<void>;
  /** Deletes the file, which holds secrets in clear. */
  discard(): void;
}

function parseState(text: string, where: string): State {
  try {
    return new State(text.trim() ? (JSON.parse(text) as StateFile) : {});
  } catch {
    // The parser's message quotes the text, which holds secrets.
    throw new KalypsoError({
      code: 'STATE_UNREADABLE',
      message: `The state in ${where} is not valid JSON.`,
      remedy: 'Restore it from its backup, such as terraform.tfstate.backup beside it.',
    });
  }
}

export function readLocalState(file: string): State {
  return existsSync(file) ? parseState(readFileSync(file, 'utf8'), file) : new State();
}

/** A folder in which Terraform runs one configuration. */
export class Workspace {
  constructor(
    private readonly terraform: Terraform,
    readonly folder: string,
  ) {}

  write({ files = new Map(), ...stack }: StackJson): void {
    mkdirSync(this.folder, { recursive: true });
    writeModules(this.folder, withProviderOverrides(files, this.folder));
    writeFileSync(this.#path('main.tf.json'), JSON.stringify(stack, undefined, 2));
  }

  isInitializedFor(stack: StackJson): boolean {
    const providers = this.#path('.terraform', 'providers');
    if (![this.#stamp, providers].every(existsSync)) return false;
    // The providers are symlinks into a cache, which the user may have cleared.
    const areWhole = readdirSync(providers, { recursive: true, withFileTypes: true }).every(
      (entry) => existsSync(path.join(entry.parentPath, entry.name)),
    );
    return areWhole && readFileSync(this.#stamp, 'utf8') === this.#digest(stack);
  }

  /** Writes the configuration, and runs `init` only if its providers, backend or module calls are new, or with flags. */
  async load(stack: StackJson, ...flags: string[]): Promise<void> {
    this.write(stack);
    if (flags.length === 0 && this.isInitializedFor(stack)) return;
    await this.#init(stack, ['-reconfigure', ...flags]);
    // The overrides depend on the providers that `init` has chosen.
    this.write(stack);
  }

  /** Has Terraform copy the state from the backend that is loaded now to that of `stack`. */
  async migrateTo(stack: StackJson): Promise<void> {
    const { lockTimeout = '0s' } = this.terraform;
    this.write(stack);
    await this.#init(stack, ['-migrate-state', '-force-copy', `-lock-timeout=${lockTimeout}`]);
  }

  /** Terraform has no command that waits for a lock, so run a dry `state rm` of an unused address. */
  async awaitLock(): Promise<void> {
    try {
      await this.runLocked(['state', 'rm'], ['-dry-run', 'terraform_data.nothing']);
    } catch (error) {
      if (!/No state file|Invalid target address/.test(messageOf(error))) throw error;
    }
  }

  async pullState(): Promise<State> {
    return parseState(await this.run(['state', 'pull', '-no-color']), 'the backend');
  }

  /** Writes an edited state. Terraform refuses it if anyone has written since the original was read. */
  async pushState({ file }: State): Promise<void> {
    const { lockTimeout = '0s' } = this.terraform;
    const args = ['state', 'push', '-no-color', `-lock-timeout=${lockTimeout}`, '-'];
    const next = JSON.stringify({ ...file, serial: (file.serial ?? 0) + 1 });
    await runTerraform(this.terraform, this.folder, args, undefined, next);
  }

  async plan(flags: readonly string[]): Promise<SavedPlan> {
    const file = `${ownPrefix()}saved.tfplan`;
    const discard = (): void => rmSync(this.#path(file), { force: true });
    const planned: Pick<ResourceChange, 'address' | 'action'>[] = [];
    try {
      await this.runLocked(
        ['plan', '-json', '-input=false'],
        [`-out=${file}`, ...flags],
        (event) => {
          const { resource, action = 'noop' } =
            event.type === 'planned_change' ? (event.change ?? {}) : {};
          if (resource && !['read', 'noop'].includes(action))
            planned.push({ address: resource.addr, action });
        },
      );
      // `terraform show` starts every provider again, so it is skipped when nothing changes.
      const isShown = planned.some(
        ({ address, action }) => action !== 'move' && providerOf(address) !== 'terraform',
      );
      return {
        changes: resourceChanges(planned, isShown ? await this.run(['show', '-json', file]) : '{}'),
        isEmpty: planned.length === 0,
        discard,
        apply: async (onEvent) => {
          await this.runLocked(['apply', '-json', '-input=false'], [file], onEvent);
        },
      };
    } catch (error) {
      discard();
      throw error;
    }
  }

  /** A private workspace with this one's providers and a local state, for `use` to work in. */
  async scratch<T>(
    stack: StackJson,
    state: State,
    use: (scratch: Workspace) => Promise<T>,
  ): Promise<T> {
    const folder = mkdtempSync(this.#path(`${ownPrefix()}scratch-`));
    // With a plugin cache, `-plugin-dir` would replace the cached providers with links to themselves.
    const env = {
      ...this.terraform.env,
      TF_PLUGIN_CACHE_DIR: undefined,
      TF_CLI_CONFIG_FILE: devNull,
    };
    const scratch = new Workspace({ ...this.terraform, env }, folder);
    try {
      writeFileSync(
        path.join(folder, 'terraform.tfstate'),
        JSON.stringify({ version: 4, ...state.file }),
      );
      await scratch.load(stack, `-plugin-dir=${this.#path('.terraform', 'providers')}`);
      return await use(scratch);
    } finally {
      rmSync(folder, { recursive: true, force: true });
    }
  }

  run(args: readonly string[], onEvent?: (event: TerraformEvent) => void): Promise<string> {
    return runTerraform(this.terraform, this.folder, args, onEvent);
  }

  async runLocked(
    command: readonly string[],
    args: readonly string[],
    onEvent?: (event: TerraformEvent) => void,
  ): Promise<string> {
    const { lockTimeout = '0s', io } = this.terraform;
    const all = [...command, '-no-color', `-lock-timeout=${lockTimeout}`, ...args];
    try {
      return await this.run(all, onEvent);
    } catch (error) {
      if (!LOCK_CHANGES_HANDS.test(messageOf(error))) throw error;
      await sleep(LOCK_HANDOVER_MS, undefined, { signal: io.signal });
      return this.run(all, onEvent);
    }
  }

  async #init(stack: StackJson, flags: readonly string[]): Promise<void> {
    rmSync(this.#stamp, { force: true });
    await withPluginCache(this.terraform.env, this.terraform.io.signal, () =>
      this.run(['init', '-input=false', '-no-color', ...flags], () => undefined),
    );
    mkdirSync(path.dirname(this.#stamp), { recursive: true });
    writeFileSync(this.#stamp, this.#digest(stack));
  }

  get #stamp(): string {
    return this.#path('.terraform', 'initialized-for');
  }

  #digest(stack: StackJson): string {
    const { command, env } = this.terraform;
    const calls = [
      Object.entries(stack.module ?? {}).map(([name, { source }]) => [name, source]),
      [...(stack.files?.values() ?? [])].map((text) => text.match(/^module .*\n.*/gm)),
    ];
    const inputs = JSON.stringify([command, env.TF_CLI_CONFIG_FILE, stack.terraform, calls]);
    return createHash('sha256').update(inputs).digest('hex');
  }

  #path(...parts: string[]): string {
    return path.join(this.folder, ...parts);
  }
}
