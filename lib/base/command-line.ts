export const PROGRAM = 'kalypso-bootstrap';

/** A command for a message to suggest, in backquotes. `spellCommands` adapts it to the host. */
export function commandLine(command: string): string {
  return `${PROGRAM} ${command}`;
}

/** Rewrites suggested commands with the host's program, and the flags that chose the installation. */
export function spellCommands(
  text: string,
  program: string,
  { config, name }: { readonly config?: string; readonly name?: string },
): string {
  const flags = Object.entries({ config, name }).flatMap(([flag, value]) =>
    value ? [`--${flag}`, shellWord(value)] : [],
  );
  return text.replace(
    new RegExp(`\`${PROGRAM} ([^\`]+)\``, 'g'),
    (_, command: string) => `\`${[program, command, ...flags].join(' ')}\``,
  );
}

/** Text as one word of a POSIX shell. */
export function shellWord(text: string): string {
  return /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
}
