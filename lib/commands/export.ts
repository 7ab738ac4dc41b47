import path from 'node:path';
import { KalypsoError } from '../base/errors.js';
import { compareFolder, type Difference, writeFolder } from '../bootstrap/files/export/folder.js';
import { rootModules } from '../fleet/members/export.js';
import { shellWord, commandLine } from '../base/command-line.js';
import type { CommonOptions, Invocation } from '../base/invocation.js';
import { readSettings, requireComplete } from '../config/settings.js';

const MAX_LISTED = 10;

export interface ExportOptions extends CommonOptions {
  /** The folder to write to. */
  readonly out?: string;
  /** @default 'hcl' */
  readonly format?: 'hcl' | 'json';
  /** Writes nothing, and fails if the folder is stale. */
  readonly check?: boolean;
}

export interface ExportResult extends Difference {
  readonly name: string;
  readonly format: 'hcl' | 'json';
  readonly folder: string;
  readonly files: readonly string[];
}

/** Writes the stack as a root module to commit, or with `--check` compares the committed one. */
export function exportStack(invocation: Invocation<ExportOptions>): ExportResult {
  const { format = 'hcl', out, check } = invocation.options;
  if (!out) {
    throw new KalypsoError({
      code: 'USAGE',
      message: 'No folder is given for the export.',
      remedy: `Run \`${commandLine(`export --format ${format} --out terraform`)}\`.`,
    });
  }
  const loaded = requireComplete(readSettings(invocation));
  const { name } = loaded.config;
  const folder = { path: path.resolve(invocation.cwd, out), label: out, installation: name };
  const files = rootModules(loaded, format);
  const differences = compareFolder(folder, files);
  const data = { name, format, folder: folder.path, files: [...files.keys()], ...differences };

  const summary = describe(differences);
  if (!summary) return data;
  if (check) {
    throw new KalypsoError({
      code: 'EXPORT_STALE',
      message: `${out} is not what the configuration gives. To ${summary}.`,
      remedy: `Run \`${commandLine(`export --format ${format} --out ${shellWord(out)}`)}\` and commit the result.`,
    });
  }
  writeFolder(folder, files, differences);
  return data;
}

function describe({ written, removed }: Difference): string {
  const list = (verb: string, files: readonly string[]): string[] => {
    const more = files.length > MAX_LISTED ? ` and ${files.length - MAX_LISTED} more` : '';
    return files.length > 0 ? [`${verb}: ${files.slice(0, MAX_LISTED).join(', ')}${more}`] : [];
  };
  return [...list('write', written), ...list('remove', removed)].join('. To ');
}
