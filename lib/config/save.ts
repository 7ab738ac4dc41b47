import { existsSync, mkdirSync, realpathSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { isRepositoryAddress } from '../../constructs/github/repository-address.js';
import { KalypsoError } from '../base/errors.js';
import { checkLayer } from './layer.js';
import type { LoadedConfig } from './load.js';
import { valueAt } from './resolve.js';
import { SETTING_PATHS, type Config, type SettingPath, type Settings } from './schema.js';
import { holdsCredential } from './secrets.js';
import { readTextFile, type TextFile } from './sources/file.js';
import { variableOrigin, WRITE_DELAY_VARIABLE } from './sources/variables.js';
import { parseYaml, unreadable } from './sources/yaml-document.js';
import { readYamlSettings } from './sources/yaml-settings.js';
import { editSetting, printLike } from './yaml-edit.js';

const NEW_FILE: TextFile = {
  text:
    '# One Kalypso installation, for kalypso-bootstrap. Edit it and run again.\n' +
    '# Safe to commit: credentials come from the environment.\n',
  restyle: (text) => text,
};

/**
 * Writes this run's changes onto the file as it is now, so that an edit made since it was read
 * survives. Only a key that both have changed is refused.
 */
export function saveConfig(loaded: LoadedConfig): {
  file: string;
  changed: SettingPath[];
  inFile: Settings;
} {
  const file = loaded.saveTo;
  const before = existsSync(file) ? readTextFile(file, file) : NEW_FILE;
  const yaml = parseYaml(before.text, file);
  const source = readYamlSettings(yaml);
  const saved = checkLayer(source);
  if (saved.problems.length > 0) throw new KalypsoError(saved.problems);

  const wanted = settingsToSave(loaded);
  const differs = (path: SettingPath, first: Settings, second: Settings): boolean =>
    !isDeepStrictEqual(first[path], second[path]);
  // If the settings were read from another file, such as a .env file, every key is written.
  const read = loaded.file === file && before !== NEW_FILE ? loaded.inFile : saved.settings;
  const ours = SETTING_PATHS.filter(
    (path) => differs(path, read, wanted) && differs(path, saved.settings, wanted),
  );
  const contested = ours.filter((path) => differs(path, read, saved.settings));
  if (contested.length > 0) {
    const message = `${file}: ${contested.join(', ')} was edited during this run, which also changes it.`;
    throw new KalypsoError(unreadable(message, 'Your edit is kept. Run the same command again.'));
  }
  const changed = SETTING_PATHS.filter(
    (path) =>
      ours.includes(path) ||
      // The user's spelling is kept, except for a clone address that has a token in it.
      source.entries.some((entry) => entry.path === path && holdsCredential(entry.value)),
  );
  if (changed.length > 0) {
    for (const path of changed)
      editSetting(yaml.document, path, (ours.includes(path) ? wanted : saved.settings)[path]);
    writeAtomically(file, before.restyle(printLike(yaml.document, before.text)));
  }
  return { file, changed, inFile: wanted };
}

function settingsToSave({ config, given, origins }: LoadedConfig): Settings {
  const pinned = identifyingPaths(config).map((path) => [path, valueAt(config, path)] as const);
  const settings: Settings = { ...Object.fromEntries(pinned), ...given };
  // That variable tunes one machine's runs, and says nothing about the installation.
  if (origins['github.writeDelayMs'] === variableOrigin(WRITE_DELAY_VARIABLE)) {
    delete settings['github.writeDelayMs'];
  }
  return settings;
}

/**
 * The defaults that a later release must not change under an installation. Defaults for a brought
 * cluster or repository are not saved, because they would look like the user's choice.
 */
function identifyingPaths({ cluster, repositories }: Config): SettingPath[] {
  const paths: SettingPath[] = ['version', 'name', 'scheduler.chartVersion', 'flux.chartVersion'];
  if (cluster.create) {
    paths.push('cluster.name', 'cluster.resourceGroup', 'cluster.location', 'cluster.nodeSize');
    if (!cluster.autoscale) paths.push('cluster.nodeCount');
  }
  if (repositories.create) paths.push('repositories.controlPlane', 'repositories.gitops');
  const createsControlPlane =
    repositories.create && !isRepositoryAddress(repositories.controlPlane);
  if (createsControlPlane || repositories.controlPlaneSeed) paths.push('environments');
  return paths;
}

function writeAtomically(file: string, text: string): void {
  try {
    mkdirSync(dirname(file), { recursive: true });
    const stats = statSync(file, { throwIfNoEntry: false });
    // Renaming onto a symbolic link would replace the link and leave its target stale.
    const target = stats ? realpathSync(file) : file;
    const draft = `${target}.${process.pid}.tmp`;
    writeFileSync(draft, text, { mode: stats?.mode });
    renameSync(draft, target);
  } catch (cause) {
    const { code = 'unknown error' } = cause as NodeJS.ErrnoException;
    const remedy = 'Make its folder writable, or run with --no-save.';
    throw new KalypsoError(unreadable(`${file}: It cannot be saved (${code}).`, remedy), { cause });
  }
}
