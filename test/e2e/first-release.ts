import { mkdir, symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, test } from '@jest/globals';
import { execa, execaSync } from 'execa';
import { PROJECT } from '../lab/tools.js';

export const FIRST_RELEASE = 'e9d4b08';
/** The first with members. */
export const SECOND_RELEASE = '4d89a56';
const inProject = { cwd: PROJECT, reject: false };
const isInClone = !execaSync(inProject)`git cat-file -e ${`${FIRST_RELEASE}^{commit}`}`.failed;

export const buildFirstRelease = (folder: string) => buildRelease(FIRST_RELEASE, folder);

/** Builds an earlier release on today's dependencies, and returns its `dist`. */
export async function buildRelease(commit: string, folder: string) {
  await mkdir(folder);
  const archive = join(folder, 'source.tar');
  await execa({ cwd: PROJECT })`git archive --output ${archive} ${commit}`;
  const inFolder = execa({ cwd: folder, preferLocal: true });
  await inFolder`tar --extract --file ${archive}`;
  await symlink(join(PROJECT, 'node_modules'), join(folder, 'node_modules'));
  await inFolder`tsc --noCheck --declaration false`;
  return join(folder, 'dist');
}

/** `describe`, unless a shallow clone lacks the first release. */
export function withFirstRelease(title: string, tests: () => void) {
  if (isInClone) return describe(title, tests);
  const reason = `commit ${FIRST_RELEASE} is not in this clone. Run \`git fetch --unshallow\`.`;
  process.stderr.write(`Skipping the first release's tests: ${reason}\n`);
  test.skip(`${title}: ${reason}`, () => {});
}
