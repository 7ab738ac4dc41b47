import { pipeline, Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import type { ReadableStream } from 'node:stream/web';
import { createGunzip } from 'node:zlib';
import { extract } from 'tar-stream';
import type { RepositoryAddress } from '../../../constructs/github/repository-address.js';
import { at, type GitHub } from '../../services/github/client.js';
import { unlessAbsent } from '../../services/http.js';
import type { ReadBudget } from '../model/read/budget.js';
import { type Snapshot, SnapshotBuilder } from '../model/read/snapshot.js';

/** Reads a commit in one request, however many files it has. Undefined if there is no such commit. */
export async function readTarball(
  github: GitHub,
  repository: RepositoryAddress,
  commit: string,
  branch: string,
  budget: ReadBudget,
): Promise<Snapshot | undefined> {
  const request = { parseSuccessResponseBody: false };
  const reply = await unlessAbsent(
    github.repos.downloadTarballArchive({ ...at(repository), ref: commit, request }),
  );
  if (!reply) return undefined;

  const entries = extract();
  const download = Readable.fromWeb(reply.data as ReadableStream);
  // A failure in any stage destroys `entries`, and so is thrown by the loop.
  pipeline(download, createGunzip(), entries as unknown as NodeJS.WritableStream, () => undefined);

  const builder = new SnapshotBuilder(budget);
  for await (const entry of entries) {
    const { name, type, size } = entry.header;
    // GitHub puts everything in one folder, named after the repository and commit.
    const file = name.slice(name.indexOf('/') + 1);
    if (type === 'symlink') builder.addSymlink(file);
    if (type === 'file') await builder.addFile(file, size, () => buffer(entry));
    if (builder.truncated) break;
    entry.resume();
  }
  return builder.build(branch);
}
