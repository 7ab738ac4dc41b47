import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { installationNameProblem } from '../../constructs/names.js';
import { KalypsoError } from '../base/errors.js';
import { checkLayer } from './layer.js';
import { resolveConfig } from './resolve.js';
import type { Settings } from './schema.js';
import { formatOf, readConfigFile } from './sources/file.js';

export const DEFAULT_FILE = 'kalypso.yaml';

/** The file to read when none is named. With `--name`, another installation's file is skipped. */
export function defaultFile(folder: string, name: unknown): string | undefined {
  const usual = existsSync(join(folder, DEFAULT_FILE)) ? DEFAULT_FILE : undefined;
  if (typeof name !== 'string' || installationNameProblem(name)) return usual;
  if (existsSync(join(folder, fileOf(name)))) return fileOf(name);
  const named = usual && settingsIn(join(folder, usual))?.name;
  return named === undefined || named === name ? usual : undefined;
}

function fileOf(name: string): string {
  return `kalypso-${name}.yaml`;
}

/** A YAML input is saved in place. Other formats, and other installations' files, are never written. */
export function saveTarget(input: string | undefined, folder: string, name: string): string {
  if (input && formatOf(input, input) === 'yaml') return input;
  const usual = join(folder, DEFAULT_FILE);
  return !existsSync(usual) || describes(usual, name) ? usual : join(folder, fileOf(name));
}

/** An invalid file may belong to another installation, so it is not overwritten. */
function describes(file: string, name: string): boolean {
  const settings = settingsIn(file);
  return settings !== undefined && resolveConfig(settings).name === name;
}

function settingsIn(file: string): Settings | undefined {
  try {
    const { settings, problems } = checkLayer(readConfigFile(file, file));
    return problems.length === 0 ? settings : undefined;
  } catch (error) {
    if (error instanceof KalypsoError) return undefined;
    throw error;
  }
}
