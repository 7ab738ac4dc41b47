/** Gives a Workload a target in the environments of the chain that it does not name. */
import { addressIn } from '../../scheduler/model/read/addresses.js';
import type { Labels } from '../../scheduler/model/read/schemas.js';
import { fails } from '../../scheduler/model/read/sync.js';
import type { Draft } from '../proposals/draft.js';
import { folderOfManifests, headOfManifests } from '../proposals/manifests.js';
import { freeName } from '../proposals/objects.js';
import type { DeclaredTarget } from './find.js';

const SYNONYMS = [
  ['dev', 'development'],
  ['stage', 'staging'],
  ['prod', 'production'],
];

/** What a folder or branch for this environment may be called. */
export function spellingsOf(environment: string): string[] {
  const synonyms = SYNONYMS.find((names) => names.includes(environment)) ?? [];
  return [...new Set([environment, ...synonyms])];
}

/** Copies of the nearest earlier environment's targets, for each environment that has none. */
export async function missingTargets(
  draft: Draft,
  declared: readonly DeclaredTarget[],
  chain: readonly string[],
): Promise<DeclaredTarget[]> {
  const all = [...declared];
  let originals: readonly DeclaredTarget[] = [];
  for (const environment of chain) {
    const own = declared.filter((target) => target.environment === environment);
    if (own.length > 0) originals = own;
    else all.push(...(await copiesFor(draft, originals, environment, all)));
  }
  return all.slice(declared.length);
}

/** Copies of one environment's targets for another, with names that are not `taken`. */
export async function copiesFor<T extends DeclaredTarget>(
  draft: Draft,
  originals: readonly T[],
  environment: string,
  taken: readonly DeclaredTarget[],
): Promise<T[]> {
  const copies: T[] = [];
  for (const original of originals) {
    const stem = original.name.split('-').filter((word) => word !== original.environment);
    const wanted = [...(originals.length > 1 ? stem : []), environment].join('-');
    const name = freeName(wanted, (one) => [...taken, ...copies].some(({ name }) => name === one));
    const manifests = await manifestsFor(draft, original, environment);
    // The name comes first, as a person would write it.
    copies.push(Object.assign({ name }, original, { name, environment, manifests }));
  }
  return copies;
}

/**
 * The manifests for a copied target: the team's branch or folder that is named after `environment`
 * if there is one, or else the original's. A pinned copy keeps the original's commit, or gets the
 * head of that other branch.
 */
async function manifestsFor(
  draft: Draft,
  { manifests, environment: earlier }: DeclaredTarget,
  environment: string,
): Promise<Labels> {
  if (!addressIn(manifests.repo ?? '')) return manifests;
  const word = new RegExp(`(?<![a-z0-9])(${spellingsOf(earlier).join('|')})(?![a-z0-9])`, 'g');
  for (const spelling of spellingsOf(environment)) {
    const renamed = Object.fromEntries(
      Object.entries(manifests).map(([key, value]) => [
        key,
        key === 'branch' || key === 'path' ? value.replace(word, spelling) : value,
      ]),
    );
    if (manifests.commit && renamed.branch !== manifests.branch) {
      const head = await headOfManifests(draft, renamed);
      if (!head) continue;
      renamed.commit = head;
    }
    const folder = folderOfManifests(renamed);
    const sync = folder && (await draft.syncIfAllowed(folder));
    if (sync && !fails(sync)) return renamed;
  }
  return manifests;
}
