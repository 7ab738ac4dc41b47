#!/usr/bin/env node
import { createRequire } from 'node:module';
import { Command, CommanderError, InvalidArgumentError, Option } from 'commander';
import { program as programName } from './cli/process.js';
import { type CommandName, COMMANDS, type CommandUsage, type Flag } from './base/usage.js';
import { GROUPS, RUN_FLAGS, SETTING_FLAGS } from './base/usage.js';

const { version } = createRequire(import.meta.url)('#package.json') as { version: string };
const words = process.argv.slice(2);

function addFlags(command: Command, flags: readonly Flag[], group: string): void {
  for (const { flags: spelling, help, accepts, repeats } of flags) {
    const option = new Option(spelling, help).helpGroup(group);
    if (accepts) {
      option.argParser((value) => {
        if (!accepts[0].test(value)) throw new InvalidArgumentError(accepts[1]);
        return value;
      });
    }
    if (repeats)
      option.argParser((value, earlier: string[] | undefined) => [...(earlier ?? []), value]);
    command.addOption(option);
  }
}

/** Shows only the shared flags that a command has a use for. It accepts the others too. */
function showSharedFlags(command: Command, { does = [] }: Pick<CommandUsage, 'does'>): void {
  const useful = [...RUN_FLAGS, ...SETTING_FLAGS]
    .filter(({ usefulIf }) => !usefulIf || usefulIf.some((one) => does.includes(one)))
    .map(({ flags }) => flags);
  command.configureHelp({
    ...command.configureHelp(),
    visibleGlobalOptions: () => program.options.filter(({ flags }) => useful.includes(flags)),
  });
}

function example(text: string): string {
  return `\nExample:\n  ${programName} ${text}`;
}

const program = new Command('kalypso-bootstrap')
  .description('Set up a Kalypso control plane: cluster, repositories, Flux and scheduler.')
  .version(version)
  .configureHelp({ showGlobalOptions: true, subcommandTerm: (command) => command.name() })
  .configureOutput({ outputError: () => undefined })
  .addHelpText('after', example(COMMANDS.up.example))
  .exitOverride();
addFlags(program, RUN_FLAGS, 'Options:');
addFlags(program, SETTING_FLAGS, 'Settings, which beat the file:');

function groupOf(name: string): Command {
  const group = GROUPS[name];
  if (!group) return program;
  const known = program.commands.find((one) => one.name() === name);
  if (known) return known;
  const command = program
    .command(name)
    .description(group[0])
    .addHelpText('after', example(COMMANDS[group[1]].example));
  showSharedFlags(command, {});
  return command;
}

for (const [name, usage] of Object.entries(COMMANDS) as [CommandName, CommandUsage][]) {
  const [first = '', second] = name.split(' ');
  // A mistyped command must not be taken for an argument of the default one.
  const isDefault = name === 'up' && (words[0] ?? '-').startsWith('-');
  const command = groupOf(first)
    .command(second ?? first, { isDefault })
    .description(usage.help)
    .addHelpText('after', example(usage.example))
    .action(async () => {
      const { run } = await import('./cli/run.js');
      await run(name, command.optsWithGlobals(), command.args[0] ?? '', command.args[1]);
    });
  for (const argument of usage.argument?.match(/<.+?>|\[.+?\]/g) ?? []) command.argument(argument);
  addFlags(command, usage.flags ?? [], 'Options:');
  showSharedFlags(command, usage);
}

try {
  await program.parseAsync();
} catch (error) {
  if (!(error instanceof CommanderError)) throw error;
  if (error.exitCode !== 0) {
    const { refuseUsage } = await import('./cli/run.js');
    const message = error.code === 'commander.help' ? 'A command is missing.' : error.message;
    await refuseUsage(message.replace(/^error: /, ''), words.includes('--json'));
  }
}
