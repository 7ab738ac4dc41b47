/** The reference tables, which the docs and each installation's manual share. */
import {
  derivedDefaults,
  SETTING_PATHS,
  SETTING_SCHEMAS,
  type SettingPath,
} from '../../config/schema.js';
import { FLAGS, flagName } from '../../config/sources/flags.js';
import { VARIABLES } from '../../config/sources/variables.js';
import { ERRORS, WARNINGS } from '../../base/codes.js';
import { code, table } from '../../base/markdown.js';
import { COMMANDS, type CommandUsage, RUN_FLAGS, SETTING_FLAGS } from '../../base/usage.js';

export function defaultOf(path: SettingPath): unknown {
  const value = derivedDefaults('<name>')[path] ?? SETTING_SCHEMAS[path].safeParse(undefined).data;
  return path === 'environments' ? (value as { name: string }[]).map(({ name }) => name) : value;
}

function settingRow(path: SettingPath): string[] {
  const namesIn = (names: Readonly<Record<string, SettingPath>>): string[] =>
    Object.keys(names).filter((name) => names[name] === path);
  const fallback = defaultOf(path);
  return [
    code(path),
    fallback === undefined ? '' : code(fallback),
    [...namesIn(FLAGS).map(flagName), ...namesIn(VARIABLES)].map(code).join(', '),
    SETTING_SCHEMAS[path].description ?? '',
  ];
}

/** `leftOut` are the error and warning codes that get no row. */
export function referenceTables(
  leftOut: readonly string[] = [],
): Record<'settings' | 'commands' | 'flags' | 'errors' | 'warnings', string> {
  const isListed = ([name]: [string, unknown]): boolean => !leftOut.includes(name);
  // The table of settings names these flags already.
  const settingFlags = Object.keys(FLAGS).map(flagName);
  const otherFlags = SETTING_FLAGS.filter(
    ({ flags }) => !settingFlags.includes(flags.replace(/ .*/, '')),
  );
  const commands: [string, CommandUsage][] = Object.entries(COMMANDS);
  const flags = [
    ...[...RUN_FLAGS, ...otherFlags].map((flag) => ({ flag, names: 'all' })),
    ...[...new Set(commands.flatMap(([, usage]) => usage.flags ?? []))].map((flag) => ({
      flag,
      names: commands
        .filter(([, usage]) => usage.flags?.includes(flag))
        .map(([name]) => code(name))
        .join(', '),
    })),
  ];
  return {
    settings: table(['Key', 'Default', 'Flag, variable', 'Meaning'], SETTING_PATHS.map(settingRow)),
    commands: table(
      ['Command', 'Does'],
      commands.map(([name, { argument, help }]) => [
        code(argument ? `${name} ${argument}` : name),
        help,
      ]),
    ),
    flags: table(
      ['Flag', 'Commands', 'Meaning'],
      flags.map(({ flag, names }) => [code(flag.flags), names, flag.help]),
    ),
    errors: table(
      ['Error', 'Exit', 'Meaning', 'What to do'],
      Object.entries(ERRORS)
        .filter(isListed)
        .map(([name, { exit, meaning, action }]) => [code(name), String(exit), meaning, action]),
    ),
    warnings: table(
      ['Warning', 'Meaning', 'What to do'],
      Object.entries(WARNINGS)
        .filter(isListed)
        .map(([name, { meaning, action }]) => [code(name), meaning, action]),
    ),
  };
}
