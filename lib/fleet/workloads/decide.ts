/** Plans `workload add` until nothing is undecided: with a person's answers, or else not at all. */
import { SuggestedCommands } from '../../base/command-line.js';
import type { Invocation } from '../../base/invocation.js';
import type { List } from '../../base/words.js';
import { unusable } from './find.js';
import { type FolderFlags, readFolderFlags } from './folder-flags.js';
import { type Answer, Undecided } from './undecided.js';

export interface AddFlags extends FolderFlags {
  readonly env?: List;
  readonly platform?: boolean;
}

export interface Addition {
  readonly repository: string;
  /** The environments that the command is for. */
  readonly environments: readonly string[];
  readonly members: readonly { readonly environments: readonly string[] }[];
}

export async function untilDecided<T>(
  { io, options }: Invocation<AddFlags & Invocation['options']>,
  addition: Addition,
  plan: (flags: AddFlags) => Promise<T>,
): Promise<T> {
  const commandWith = (flags: AddFlags): string =>
    SuggestedCommands.after(['workload add', addition.repository], flags).again;
  for (let flags: AddFlags = options; ;) {
    try {
      const planned = await plan(flags);
      if (flags !== options)
        io.tell({ type: 'info', message: `With no questions: \`${commandWith(flags)}\`` });
      return planned;
    } catch (error) {
      if (!(error instanceof Undecided)) throw error;
      const before = flags;
      if (!io.prompts)
        unusable(
          error.message,
          error.remedy((one) => commandWith(withOneCopy(answered(before, one), addition))),
        );
      io.tell({ type: 'info', message: error.message, essential: true });
      flags = answered(before, await error.ask(io.prompts));
    }
  }
}

function answered(flags: AddFlags, answer: Answer['flags']): AddFlags {
  const { path, values = flags.values, platform = flags.platform } = answer;
  const env = readFolderFlags({ path }).paths ? undefined : flags.env;
  return { ...flags, path, values, platform, env };
}

/** A cluster can run only one copy of a platform service, so this leaves out environments that share one. */
function withOneCopy(flags: AddFlags, { environments, members }: Addition): AddFlags {
  const all = [...(readFolderFlags(flags).paths?.keys() ?? environments)];
  const apart: string[] = [];
  for (const environment of all) {
    const neighbours = members
      .filter((one) => one.environments.includes(environment))
      .flatMap((one) => one.environments);
    if (!apart.some((one) => neighbours.includes(one))) apart.push(environment);
  }
  return flags.platform && apart.length < all.length ? { ...flags, env: apart } : flags;
}
