/**
 * Finds the keys of a target's `manifests` that have no effect. The scheduler accepts any key, and
 * a template may read one without using it, so only rendering with another value can tell.
 */
import { error, type Finding, warning } from '../finding.js';
import type { Labels } from '../read/schemas.js';
import type { Pair } from './assignments.js';
import type { Rendered } from './render.js';
import { TEMPLATE_FIELDS } from './templates.js';

export const IGNORED_KEY_RULE = 'manifests-key-ignored';
/** Each key costs up to two renderings, and a target may have any number of keys. */
const MOST_KEYS = 16;
/** `workload release` writes these, and a template that ignores them still runs the right commit. */
const RELEASE_KEYS = ['revision', 'attempt'];

export class IgnoredKeys {
  /** The keys that have had an effect, each with the names of its Templates. */
  readonly #effective = new Set<string>();

  constructor(private readonly render: (pair: Pair) => Rendered) {}

  find(pair: Pair, rendered: Rendered): Finding[] {
    if (rendered.fault || [...rendered.files.values()].includes(undefined)) return [];
    const { manifests } = pair.target;
    const changes = (others: Labels): boolean =>
      !isSame(rendered, this.render({ ...pair, target: { ...pair.target, manifests: others } }));
    const hasEffect = (key: string): boolean => {
      const { [key]: value = '', ...rest } = manifests;
      // Leaving a key out does not show it, if its value is the template's default.
      return changes({ ...rest, [key]: another(value) }) || changes(rest);
    };
    const { commit, branch } = manifests;
    const findings: Finding[] = [];
    // A template may honour the commit for some targets only, so it is judged for each.
    const isPinned = commit && (holds(rendered, commit) || hasEffect('commit'));
    if (commit && !isPinned) findings.push(commitIgnored(pair, branch));

    const templates = TEMPLATE_FIELDS.map((field) => pair.clusterType.spec[field]).join(' ');
    // Argo CD takes a commit in place of a branch, which still says where the next release is.
    const keys = Object.keys(manifests).filter(
      (key) => key !== 'commit' && !RELEASE_KEYS.includes(key) && !(key === 'branch' && isPinned),
    );
    const unknown = keys.filter((key) => !this.#effective.has(`${templates} ${key}`));
    for (const key of unknown.slice(0, MOST_KEYS)) {
      if (hasEffect(key)) this.#effective.add(`${templates} ${key}`);
      else findings.push(keyIgnored(pair, key));
    }
    return findings;
  }
}

function holds({ files }: Rendered, value: string): boolean {
  return value.length >= 40 && [...files.values()].some((text) => text?.includes(value));
}

function isSame(one: Rendered, other: Rendered): boolean {
  return (
    !other.fault &&
    one.files.size === other.files.size &&
    [...one.files].every(([name, text]) => other.files.get(name) === text)
  );
}

/** A value that differs at every letter and digit, but keeps its form for a template that checks it. */
function another(value: string): string {
  const changed = value
    .replace(/\d/g, (digit) => (digit === '1' ? '2' : '1'))
    .replace(/[a-z]/gi, (letter) => (letter.toLowerCase() === 'a' ? 'b' : 'a'));
  return changed === value ? `${value}a` : changed;
}

function commitIgnored({ target, clusterType }: Pair, branch?: string): Finding {
  return error(
    IGNORED_KEY_RULE,
    target.placeOf('manifests', 'commit'),
    `The templates of ${clusterType.title} ignore manifests.commit, so ${target.name} is not pinned there: every push to ${branch || 'its branch'} runs at once, with no promotion.`,
    `Run "kalypso-bootstrap upgrade" and merge what it proposes, or have the Template ${clusterType.spec.reconciler} use .Manifests.commit.`,
  );
}

function keyIgnored({ target, clusterType }: Pair, key: string): Finding {
  return warning(
    IGNORED_KEY_RULE,
    target.placeOf('manifests', key),
    `The templates of ${clusterType.title} ignore manifests.${key}, so it has no effect on ${target.name}.`,
    ['type helm', 'decryption sops'].includes(`${key} ${target.manifests[key] ?? ''}`)
      ? 'Run "kalypso-bootstrap upgrade", and merge what it proposes.'
      : 'Correct or remove the key. The seeded templates read repo, branch, path, commit, "decryption: sops", and "type: helm" with values. To run a tag, pin its commit with "kalypso-bootstrap workload release".',
  );
}
