/** Writes what the scheduler would commit into a folder. */
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import path from 'node:path';
import { refuse } from '../../errors.js';
import { type Files, isGenerated, README, README_TEXT, TRACKING_FILE } from '../schedule/files.js';

/** Replaces the folder of each environment. One that gets no pull request gets no folder. */
export function writePreview(
  out: string,
  previewed: string,
  environments: ReadonlyMap<string, Files | undefined>,
): void {
  if (out === previewed)
    refuse(
      'USAGE',
      'Flux would apply a preview that lies in the control plane itself.',
      'Give --out a folder of its own.',
    );
  for (const [name, files] of environments) {
    const folder = path.join(out, name);
    // The names come from the control plane's files.
    const paths = [...(files?.keys() ?? [])].map((file) => path.join(folder, file));
    if (!isInside(out, folder) || !paths.every((file) => isInside(folder, file)))
      refuse('USAGE', `The files of ${name} would lie outside ${out}.`, 'Correct that name.');
    const isBlocked = [out, folder].some((one) => existsSync(one) && !statSync(one).isDirectory());
    if (isBlocked || (existsSync(folder) && !isEarlierPreview(folder)))
      refuse(
        'USAGE',
        `${folder} is in the way, and is not an earlier preview.`,
        'Give --out another folder.',
      );
  }
  // Otherwise the next preview would read these files as part of the control plane.
  mkdirSync(out, { recursive: true });
  if (isInside(previewed, out) && readdirSync(out).length === 0)
    writeFileSync(path.join(out, '.gitignore'), '*\n');
  for (const [name, files] of environments) {
    rmSync(path.join(out, name), { recursive: true, force: true });
    for (const [file, content] of files ?? []) {
      if (content === undefined) continue;
      const target = path.join(out, name, file);
      mkdirSync(path.dirname(target), { recursive: true });
      writeFileSync(target, content);
    }
  }
}

function isInside(folder: string, file: string): boolean {
  return file.startsWith(path.join(folder, path.sep));
}

/** Our own README tells a preview from a checkout of the GitOps branch. */
function isEarlierPreview(folder: string): boolean {
  const entries = readdirSync(folder, { recursive: true, withFileTypes: true });
  const files = entries
    .filter((entry) => !entry.isDirectory())
    .map((entry) => path.relative(folder, path.join(entry.parentPath, entry.name)));
  const ours = new Set(
    files.filter(
      (file) =>
        path.basename(file) === README &&
        readFileSync(path.join(folder, file), 'utf8') === README_TEXT,
    ),
  );
  return files.every(
    (file) =>
      file === TRACKING_FILE ||
      ours.has(file) ||
      (isGenerated(file) && ours.has(`${file.split('/')[0] ?? ''}/${README}`)),
  );
}
