import { nearest } from '../base/nearest.js';

/** Other tools' names for our settings. They differ too much to be found as misspellings. */
const SYNONYMS = new Map([
  ['region', 'location'],
  ['vmsize', 'nodesize'],
  ['nodes', 'nodecount'],
  ['context', 'kubecontext'],
  ['organization', 'org'],
  ['repos', 'repositories'],
  ['envs', 'environments'],
]);

/**
 * The known name that was most likely meant. Dotted names also match by their last part, which
 * finds a key in the wrong section.
 */
export function nearestName(typed: string, known: readonly string[]): string {
  const typedLeaf = SYNONYMS.get(leaf(typed)) ?? leaf(typed);
  const spellingsOf = (name: string): string[] => [leaf(name), letters(name)];
  const spelling = nearest(typedLeaf, known.flatMap(spellingsOf)) ?? '';
  // Several sections may have a key of that name.
  const names = known.filter((name) => spellingsOf(name).includes(spelling));
  return nearest(typed, names) ?? typed;
}

function leaf(name: string): string {
  return letters(name.slice(name.lastIndexOf('.') + 1));
}

function letters(name: string): string {
  return name.toLowerCase().replace(/[^a-z0-9]/g, '');
}
