import { existsSync } from 'node:fs';
import path from 'node:path';
import { loadConfig, type LoadedConfig } from './load.js';
import { missingSettings } from './missing.js';
import { saveConfig } from './save.js';
import { KalypsoError } from '../base/errors.js';
import type { Invocation } from '../base/invocation.js';

export function readSettings(
  { options, env, cwd, io }: Invocation,
  mayBeMissing = false,
): LoadedConfig {
  const loaded = loadConfig({
    file: options.config,
    flags: { ...options },
    env,
    cwd,
    mayBeMissing,
  });
  for (const message of loaded.warnings)
    io.tell({ type: 'warning', code: 'CONFIG_IGNORED', message });
  return loaded;
}

/** The settings as the file has them now, in the middle of a run that has told its warnings already. */
export function rereadSettings(invocation: Invocation): LoadedConfig {
  return readSettings({ ...invocation, io: { ...invocation.io, tell: () => undefined } });
}

/** Whether the settings describe a whole installation. An application developer's do not. */
export function isComplete(loaded: LoadedConfig): boolean {
  return missingSettings(loaded).length === 0;
}

/** The settings, which must describe a whole installation. */
export function requireComplete(loaded: LoadedConfig): LoadedConfig {
  const missing = missingSettings(loaded);
  if (missing.length > 0) throw new KalypsoError(missing);
  return loaded;
}

/** Returns the settings as saved, which a later save of the same run starts from. */
export function saveSettings({ options, io, cwd }: Invocation, loaded: LoadedConfig): LoadedConfig {
  if (options.save === false) return loaded;
  const isNew = !existsSync(loaded.saveTo);
  const { file, changed, inFile } = saveConfig(loaded);
  const message = `Saved ${path.relative(cwd, file)}${isNew ? '' : `: ${changed.join(', ')}`}.`;
  if (changed.length > 0) io.tell({ type: 'info', message });
  return { ...loaded, file, inFile };
}

/** A sentence for when the file lacks something that the state has, as an outdated copy would. */
export function mayBeStale({
  loaded,
  invocation,
}: {
  readonly loaded: LoadedConfig;
  readonly invocation: Invocation;
}): string {
  const file = path.relative(invocation.cwd, loaded.file ?? loaded.saveTo);
  return `Unless you mean this, ${file} is stale: it knows less than the state, so get your team's current one.`;
}
