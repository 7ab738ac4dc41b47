import { existsSync } from 'node:fs';
import { readFile, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { DEFAULTS } from '../../../constructs/defaults.js';
import type { LoadedConfig } from '../../config/load.js';
import { renderManual } from './manual.js';
import type { Invocation } from '../../base/invocation.js';
import type { Repositories } from '../../services/github/repositories.js';

const NOTICE = 'Written by kalypso-bootstrap';

/** Writes the manual beside the configuration file, and returns its path. Someone's own file stays. */
export async function writeManual(
  loaded: LoadedConfig,
  repositories: Repositories,
  { cwd, io, program }: Invocation,
  unlinked?: readonly string[],
): Promise<string | undefined> {
  const { name } = loaded.config;
  const file = path.join(
    loaded.folder,
    name === DEFAULTS.name ? 'KALYPSO.md' : `KALYPSO-${name}.md`,
  );
  if (existsSync(file) && !(await readFile(file, 'utf8')).includes(NOTICE)) {
    const message = `The manual is not written, because ${path.basename(file)} is someone's own file.`;
    io.tell({ type: 'info', message, essential: true });
    return undefined;
  }
  await writeFile(file, io.secrets.redact(renderManual(loaded, repositories, program, unlinked)));
  return path.relative(cwd, file);
}
