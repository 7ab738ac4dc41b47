/** A module cannot use a setting that GitHub provider 5 lacks, so it has override files for 6. */
import { existsSync, readFileSync } from 'node:fs';
import path from 'node:path';
import type { Files } from '../../../constructs/terraform/module-files.js';

const LOCKED_GITHUB = /^provider "[^"]*\/github" \{\s*version\s*= "(\d+)\./m;
const EXAMPLE = /(?<=\/provider6_override\.tf)\.example$/;

/** The modules' files, with the overrides for the GitHub provider that `folder` has installed. */
export function withProviderOverrides(files: Files, folder: string): Files {
  const lock = path.join(folder, '.terraform.lock.hcl');
  const major = existsSync(lock) && LOCKED_GITHUB.exec(readFileSync(lock, 'utf8'))?.[1];
  if (!major || Number(major) < 6) return files;
  return new Map([...files].map(([file, text]) => [file.replace(EXAMPLE, ''), text]));
}
