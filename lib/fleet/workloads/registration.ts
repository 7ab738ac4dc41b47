import { repositoryUrl } from '../../../constructs/github/repository-address.js';
import type { DeclaredEnvironment } from '../../scheduler/model/control-plane.js';
import { describePlace } from '../../scheduler/model/finding.js';
import { repositoryKey } from '../../scheduler/model/read/addresses.js';
import { type Manifest, validOfKind } from '../../scheduler/model/read/manifest.js';
import { MAX_LABEL_LENGTH, OWNER_LABEL } from '../../scheduler/model/schedule/targets.js';
import { refuse } from '../../base/errors.js';
import { someOf } from '../../base/words.js';
import type { Draft, Folder } from '../proposals/draft.js';
import { addObject, describeFolder, folderPath, freeName, isInside } from '../proposals/objects.js';
import { unusable, type Workload } from './find.js';

export interface Registrant {
  readonly folder: Folder;
  readonly workload: Workload;
  /** What the folder holds beside the Workload. */
  readonly others: readonly Manifest[];
  readonly workspace?: string;
}

/** Drafts a registration in `base`, unless the environment has one. Returns the workspace. */
export async function draftRegistration(
  draft: Draft,
  environment: DeclaredEnvironment,
  base: Folder,
  { folder, workload, others, workspace: wanted }: Registrant,
): Promise<string> {
  const { objects } = environment.outcome().schedule;
  const repo = repositoryUrl(folder.repository);
  const twin = objects.find(({ id }) => id === workload.id);
  const ofFolder = validOfKind(objects, 'WorkloadRegistration').filter(({ name, spec }) => {
    const { repo: url, path } = spec.workload;
    const isItsSource = twin?.labels[OWNER_LABEL] === `${environment.name}-${name}`;
    const holdsIt = isItsSource
      ? isInside(folder.path, folderPath(path))
      : folderPath(path) === folder.path;
    return repositoryKey(url) === repositoryKey(repo) && holdsIt;
  });
  const existing = ofFolder.find(({ spec }) => spec.workload.branch === folder.branch);
  if (existing) {
    const workspace = existing.spec.workspace ?? '';
    if (wanted === undefined || wanted === workspace) return workspace;
    refuse(
      'PROPOSAL_CONFLICT',
      `${workload.name} is registered already, in the workspace "${workspace}".`,
      `Leave out --workspace, or edit ${describePlace(existing.placeOf())} and the policies that select it.`,
    );
  }
  const [elsewhere] = ofFolder;
  if (twin && elsewhere) {
    const { branch } = elsewhere.spec.workload;
    unusable(
      `${workload.name} is registered already, from the branch ${branch}.`,
      `Give that branch with --branch. To release ${folder.branch}, change the branch in ${describePlace(elsewhere.placeOf())}.`,
    );
  }
  if (twin) {
    unusable(
      `${environment.name} already gets a Workload named ${workload.name}, from ${describePlace(twin.placeOf())}.`,
      'Rename this one, or delete the registration of the other.',
    );
  }
  const extras = someOf(
    'also holds',
    others.map(({ title }) => title),
  );
  if (extras) {
    unusable(
      `${describeFolder(folder)} ${extras}. Flux would apply all of it to the control plane's cluster, as an administrator.`,
      'Move the Workload to a folder of its own.',
    );
  }

  // The scheduler names the Flux objects of a registration and of a BaseRepo alike.
  const taken = objects
    .filter(({ kind }) => kind === 'WorkloadRegistration' || kind === 'BaseRepo')
    .map(({ name }) => name);
  const name = freeName(workload.name, (one) => one === 'main' || taken.includes(one));
  const excess = `${environment.name}-${name}`.length - MAX_LABEL_LENGTH;
  if (excess > 0) {
    const message = `${environment.name}-${name} is too long for the label that Flux puts on the Workload.`;
    unusable(message, `Shorten the Workload's name by ${excess} characters.`);
  }
  const workspace = wanted ?? name;
  const path = folder.path === '.' ? '.' : `./${folder.path}`;
  await addObject(draft, base, 'workloads', {
    kind: 'WorkloadRegistration',
    name,
    spec: { workspace, workload: { repo, branch: folder.branch, path } },
    comment:
      "Made with --register: whoever can push to this folder administers the control plane's cluster.",
  });
  return workspace;
}
