/** The folders of the control plane that Flux applies into each environment. */
import type { CheckedControlPlane } from '../../scheduler/model/control-plane.js';
import { validOfKind } from '../../scheduler/model/read/manifest.js';
import { branchKey, type Draft, type Folder } from '../proposals/draft.js';
import { ownFolder } from '../proposals/open.js';

export interface EnvironmentFolders {
  readonly own: Folder;
  /** The folder that its BaseRepo names, or its own folder if it has no BaseRepo. */
  readonly base: Folder;
}

/** The folders of each environment, by its name. */
export type Folders = ReadonlyMap<string, EnvironmentFolders>;

/** Sorts environments in promotion order. Those outside the chain come last. */
export function alongChain<T extends { readonly name: string }>(
  environments: readonly T[],
  chain: readonly string[],
): T[] {
  const rank = ({ name }: T): number => (chain.includes(name) ? chain.indexOf(name) : chain.length);
  return environments.toSorted((one, other) => rank(one) - rank(other));
}

export async function foldersByEnvironment(
  draft: Draft,
  { environments }: CheckedControlPlane,
  chain: readonly string[] = [],
): Promise<Folders> {
  const entries = alongChain(await draft.declarations(), chain).map(({ name, title, spec }) => {
    const own = ownFolder(draft, { title, reference: spec.controlPlane });
    const objects = environments.find((one) => one.name === name)?.outcome().schedule.objects;
    const bases = validOfKind(objects ?? [], 'BaseRepo');
    const main = bases.find((one) => one.name === 'main') ?? bases[0];
    const base =
      main && ownFolder(draft, { title: `${main.title} of ${name}`, reference: main.spec });
    return [name, { own, base: base ?? own }] as const;
  });
  return new Map(entries);
}

/** Each base folder once, with the environments that read it. By default all read main's root. */
export function basesOf(folders: Folders): (Folder & { readonly environments: string[] })[] {
  const bases = new Map<string, ReturnType<typeof basesOf>[number]>();
  for (const [name, { base }] of folders) {
    const key = `${branchKey(base)} ${base.path}`;
    bases.set(key, { ...base, environments: [...(bases.get(key)?.environments ?? []), name] });
  }
  return [...bases.values()];
}

/** The branches of the base folders, each once. */
export function baseBranchesOf(folders: Folders): Folder[] {
  return [...new Map(basesOf(folders).map((base) => [branchKey(base), base])).values()];
}
