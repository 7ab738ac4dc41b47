/** The mechanical edits of a brought control plane: a fork's addresses, and stale pins. */
import {
  type RepositoryAddress,
  repositoryUrl,
  sameRepository,
} from '../../../constructs/github/repository-address.js';
import { at } from '../../services/github/client.js';
import { unlessAbsent } from '../../services/http.js';
import { describePlace } from '../../scheduler/model/finding.js';
import {
  addressIn,
  isFullCommitId,
  repositoryKey,
  schedulerCanWriteTo,
} from '../../scheduler/model/read/addresses.js';
import { type Manifest, validOfKind } from '../../scheduler/model/read/manifest.js';
import type { Reference } from '../../scheduler/model/read/schemas.js';
import type { BranchAddress, Draft, Folder } from '../proposals/draft.js';
import { editManifest } from '../proposals/objects.js';

export interface Correction {
  readonly at: BranchAddress;
  readonly isPin: boolean;
  /** What is changed, as a sentence. */
  readonly description: string;
  /** False if the file's layout allows no safe edit. */
  readonly isDrafted: boolean;
}

/** `listed` are the installation's environments. Others may point elsewhere on purpose. */
export async function draftCorrections(
  draft: Draft,
  gitops: RepositoryAddress,
  listed?: readonly string[],
): Promise<Correction[]> {
  const corrections: Correction[] = [];
  const set = async (
    where: BranchAddress,
    object: Manifest,
    path: string[],
    value: string,
  ): Promise<void> => {
    const place = object.placeOf(...path);
    corrections.push({
      at: where,
      isPin: path.includes('commit'),
      description: `Set ${path.join('.')} of ${object.title} to ${value}, at ${describePlace(place)}.`,
      isDrafted: await editManifest(draft, where, object, path, { set: value }),
    });
  };
  const ownUrl = repositoryUrl(draft.controlPlane);
  const folders = new Map<string, Folder>();
  for (const declaration of await draft.declarations()) {
    const {
      name,
      spec: { controlPlane },
    } = declaration;
    const folder = { ...draft.main, branch: controlPlane.branch, path: controlPlane.path };
    const sync = listed?.includes(name) === false ? undefined : await draft.sync(folder, name);
    // If this repository lacks the branch, the address was not left over from a fork.
    if (!sync) continue;
    folders.set(name, folder);
    if (!draft.remote.isOwn(controlPlane))
      await set(draft.main, declaration, ['spec', 'controlPlane', 'repo'], ownUrl);
    for (const base of validOfKind(sync.manifests, 'BaseRepo')) {
      if (await isOrigin(draft, base.spec, controlPlane))
        await set(folder, base, ['spec', 'repo'], ownUrl);
    }
    for (const destination of validOfKind(sync.manifests, 'GitOpsRepo')) {
      const { repo } = destination.spec;
      const address = addressIn(repo);
      if (!address || !sameRepository(address, gitops) || !schedulerCanWriteTo(repo))
        await set(folder, destination, ['spec', 'repo'], repositoryUrl(gitops));
    }
  }

  const { findings } = await draft.model('pinned');
  const stale = findings.filter(({ rule }) => rule === 'stale-pin').map(describePlace);
  for (const [name, folder] of folders) {
    for (const base of validOfKind((await draft.sync(folder, name))?.manifests ?? [], 'BaseRepo')) {
      const isStale = stale.includes(describePlace(base.placeOf('spec', 'commit')));
      const head = isStale ? await draft.remote.headOf(base.spec) : undefined;
      if (head) await set(folder, base, ['spec', 'commit'], head);
    }
  }
  return corrections;
}

/** Whether a BaseRepo names the repository that this one was forked, copied or renamed from. */
async function isOrigin(draft: Draft, base: Reference, declared: Reference): Promise<boolean> {
  const { github, controlPlane } = draft;
  const key = repositoryKey(base.repo);
  if (draft.remote.isOwn(base) || !(await draft.head({ ...draft.main, branch: base.branch })))
    return false;
  if (key === repositoryKey(declared.repo)) return true;
  const { parent } = (await github.repos.get(at(controlPlane))).data;
  if (parent && key === repositoryKey(parent.full_name)) return true;
  const { commit } = base;
  if (!commit || !isFullCommitId(commit)) return false;
  return Boolean(
    await unlessAbsent(github.git.getCommit({ ...at(controlPlane), commit_sha: commit })),
  );
}
