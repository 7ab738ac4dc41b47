import { existsSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { KalypsoError } from '../base/errors.js';
import { checkLayer, type CheckedLayer, type Layer, overlay, type Source } from './layer.js';
import type { Member } from './members.js';
import { combinationProblems, resolveConfig } from './resolve.js';
import { defaultFile, saveTarget } from './save-target.js';
import { SETTING_PATHS, type Config, type Settings } from './schema.js';
import { readConfigFile } from './sources/file.js';
import { readFlags } from './sources/flags.js';
import { readVariables } from './sources/variables.js';
import { isBlank } from './values.js';

export { settingProblem } from './layer.js';
export type { Config, SettingPath, Settings } from './schema.js';

export interface LoadOptions {
  /** @default - `KALYPSO_CONFIG`, else `kalypso.yaml` if it exists */
  readonly file?: string;
  /** Commander's options. Properties that are not settings are ignored. */
  readonly flags?: Readonly<Record<string, unknown>>;
  readonly env: NodeJS.ProcessEnv;
  readonly cwd: string;
  /** The named file need not exist, because it is about to be written. */
  readonly mayBeMissing?: boolean;
}

export interface LoadedConfig {
  readonly config: Config;
  /** The settings that were given, normalised and without defaults. */
  readonly given: Settings;
  /** Where each given setting came from, as messages name it. */
  readonly origins: Layer['origins'];
  /** The configuration file, if one was named or found. */
  readonly file?: string;
  /** That file's folder, else the working folder. */
  readonly folder: string;
  readonly saveTo: string;
  /** What the file said when it was read, so that a save can tell later edits from its own. */
  readonly inFile: Settings;
  readonly warnings: string[];
}

const NOTHING: CheckedLayer = { settings: {}, origins: {}, problems: [] };

/** Flags beat the file, which beats the environment. Throws with every problem at once. */
export function loadConfig(options: LoadOptions): LoadedConfig {
  const { env, cwd } = options;
  const label =
    [options.file, env.KALYPSO_CONFIG].find((named) => !isBlank(named)) ??
    defaultFile(cwd, options.flags?.name);
  const file = label && resolve(cwd, label);
  const source: Source =
    file && (!options.mayBeMissing || existsSync(file))
      ? readOrReport(file, label)
      : { entries: [] };

  const fromFlags = checkLayer(readFlags(options.flags ?? {}));
  const fromFile = checkLayer(source);
  const fromEnv = checkLayer(readVariables(env, { ...fromFile.settings, ...fromFlags.settings }));
  return combine([fromEnv, fromFile, fromFlags], {
    file,
    inFile: fromFile.settings,
    folder: file ? dirname(file) : resolve(cwd),
    warnings: [...(source.warnings ?? [])],
  });
}

/** Adds a layer above all others: a wizard's answers, or what the runner found out. */
export function amend(loaded: LoadedConfig, settings: Settings): LoadedConfig {
  const entries = SETTING_PATHS.map((path) => ({
    path,
    value: settings[path],
    origin: () => path,
  }));
  const earlier = { settings: loaded.given, origins: loaded.origins, problems: [] };
  return combine([earlier, checkLayer({ entries })], loaded);
}

/** A broken file is one problem among others: the flags may be wrong too. */
function readOrReport(file: string, label: string): Source {
  try {
    return readConfigFile(file, label);
  } catch (error) {
    if (error instanceof KalypsoError) return { entries: [], problems: error.problems };
    throw error;
  }
}

/** A member that is listed again is no longer a removed one, and an empty list needs no key. */
function withoutReturned({ removedMembers = [], ...given }: Settings): Settings {
  const listed = ((given.members ?? []) as Member[]).map(({ name }) => name);
  const removed = (removedMembers as Member[]).filter(({ name }) => !listed.includes(name));
  return removed.length > 0 ? { ...given, removedMembers: removed } : given;
}

function combine(
  lowestFirst: CheckedLayer[],
  { file, folder, inFile, warnings }: Pick<LoadedConfig, 'file' | 'folder' | 'inFile' | 'warnings'>,
): LoadedConfig {
  const { settings, origins, problems } = lowestFirst.reduce(overlay, NOTHING);
  const given = withoutReturned(settings);
  const config = resolveConfig(given);
  const all = [...problems, ...combinationProblems(config, origins)];
  if (all.length > 0) throw new KalypsoError(all);
  const saveTo = saveTarget(file, folder, config.name);
  return { config, given, origins, file, folder, saveTo, inFile, warnings };
}
