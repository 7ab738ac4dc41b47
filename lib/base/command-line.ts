/**
 * The commands that messages suggest. A message puts each in backquotes, and gets it from:
 *
 * - `io.commands.again` for the command that the user ran;
 * - `io.commands.onStack(…)` for a command that must act on the stack that is being worked on;
 * - `commandLine(…)` for a command that is the same whatever is running.
 */
import { type CommandName, COMMANDS, type CommandUsage, SETTING_FLAGS } from './usage.js';

export const PROGRAM = 'kalypso-bootstrap';

export function commandLine(command: string): string {
  return `${PROGRAM} ${command}`;
}

/** A command's name and its arguments. */
export type CommandWords = readonly [name: CommandName, ...arguments: (string | undefined)[]];

/** Which stack of an installation is meant. The control plane's has neither field. */
export interface StackSelector {
  readonly member?: string;
  readonly ephemeral?: string;
}

/** What can be done to any one stack, named as the command that does it to the control plane. */
type StackAction = 'up' | 'rollback' | 'unlock' | 'destroy';

interface WithoutFile {
  /** Its address, unless the clone that the user is in gave that. */
  readonly controlPlane?: string;
}

/** The suggested commands that depend on what the user ran, and on which stack. */
export class SuggestedCommands {
  static after(words: CommandWords, options: object): SuggestedCommands {
    return new SuggestedCommands(commandLine(typed(words, options).join(' ')), {});
  }

  /** Set once the command has found its control plane with no file that describes the installation. */
  withoutFile?: WithoutFile;

  private constructor(
    /** The command that the user ran, with its arguments and the flags that say what it does. */
    readonly again: string,
    private readonly stack: StackSelector,
  ) {}

  forStack(stack: StackSelector): SuggestedCommands {
    return new SuggestedCommands(this.again, stack);
  }

  /** The command that does `action` to this stack and to no other. `rest` follows its name. */
  onStack(action: StackAction, ...rest: string[]): string {
    const { member, ephemeral } = this.stack;
    const line = (...words: string[]): string => commandLine(words.join(' '));
    if (member !== undefined) {
      return action === 'destroy'
        ? line('member remove', member, ...rest)
        : line(action, ...rest, '--member', member);
    }
    if (ephemeral === undefined) return line(action, ...rest);
    if (action === 'up') return line('env add', ephemeral, '--ephemeral', ...rest);
    if (action === 'unlock') return line(action, ...rest, '--env', ephemeral);
    // An ephemeral environment is made in one run, so to undo that is to remove it.
    if (action === 'rollback') return line('env remove', ephemeral);
    // It has no cluster or repository of its own to go on without.
    return line(action, ...rest);
  }
}

/** What to type for these options. It leaves out `--yes`, so that a new plan is confirmed anew. */
function typed([name, ...values]: CommandWords, options: object): string[] {
  const { flags = [] }: CommandUsage = COMMANDS[name];
  const given = new Map<string, unknown>(Object.entries(options));
  const word = (value: unknown): string => shellWord(withoutCredentials(String(value)));
  const flagWords = [...flags, ...SETTING_FLAGS].flatMap(({ flags: spelling, repeats }) => {
    const [flag = ''] = spelling.split(' ');
    // `spellCommands` adds this one to every command.
    if (flag === '--name') return [];
    const value = given.get(optionName(flag));
    if (flag.startsWith('--no-')) return value === false ? [flag] : [];
    if (value === undefined || value === false) return [];
    if (value === true) return [flag];
    const list = [value].flat().map(String);
    return (repeats ? list : [list.join(',')]).flatMap((one) => [flag, word(one)]);
  });
  return [name, ...values.filter(Boolean).map(word), ...flagWords];
}

function optionName(flag: string): string {
  return flag
    .replace(/^--(no-)?/, '')
    .replace(/-(.)/g, (_, letter: string) => letter.toUpperCase());
}

/** A repository's address is accepted with a token before its host or in its query. */
function withoutCredentials(text: string): string {
  return /github\.com/i.test(text)
    ? text.replace(/^([a-z+]+:\/\/)?[^/]*@/i, '$1').replace(/[?#].*/s, '')
    : text;
}

/**
 * Spells the commands in a text with the host's program, and the flags that chose the installation.
 * Someone who has no configuration file is told which of them need it.
 */
export function spellCommands(
  text: string,
  program: string,
  { config, name }: { readonly config?: string; readonly name?: string },
  withoutFile?: WithoutFile,
): string {
  return text.replace(new RegExp(`\`${PROGRAM} ([^\`]+)\``, 'g'), (_, command: string) => {
    const needsFile = withoutFile && !discovers(command);
    const hasAddress = needsFile || command.includes(' --control-plane-repo ');
    const address = hasAddress ? undefined : withoutFile?.controlPlane;
    const flags = Object.entries({ config, name, 'control-plane-repo': address }).flatMap(
      ([flag, value]) => (value ? [`--${flag}`, shellWord(value)] : []),
    );
    const spelled = `\`${[program, command, ...flags].join(' ')}\``;
    return needsFile ? `${spelled} (ask whoever has kalypso.yaml)` : spelled;
  });
}

function discovers(command: string): boolean {
  return Object.entries<CommandUsage>(COMMANDS).some(
    ([name, { does }]) => `${command} `.startsWith(`${name} `) && does?.includes('discovers'),
  );
}

/** Text as one word of a POSIX shell. */
export function shellWord(text: string): string {
  return /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
}
