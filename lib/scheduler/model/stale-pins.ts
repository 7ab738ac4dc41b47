import { counted } from '../../base/words.js';
import { type CheckedEnvironment, checkEnvironment } from './environment.js';
import { describeFinding, error, type Finding, type Place } from './finding.js';
import type { Sources } from './read/sources.js';
import type { Sync } from './read/sync.js';
import { leaksToken } from './rules/contents.js';

/**
 * Checks an environment. Nobody can edit an old commit, so the errors that would go if its BaseRepo
 * were pinned to the head of its branch are reported as one error, at the pin.
 */
export async function checkWithPins(
  sources: Sources,
  own: Sync,
  place: Place,
  name: string,
): Promise<CheckedEnvironment> {
  const checked = await checkEnvironment(sources, own, place, name);
  const errors = checked.findings.filter(({ severity }) => severity === 'error');
  const base = checked.baseRepos.find(({ spec }) => spec.commit);
  const head = base && errors.length > 0 ? await sources.headOf(base.spec) : undefined;
  if (!base || !head || head === base.spec.commit) return checked;

  const moved: Sources = {
    options: sources.options,
    isOwn: (reference) => sources.isOwn(reference),
    headOf: (reference) => sources.headOf(reference),
    checkDestination: (pointer) => sources.checkDestination(pointer),
    open: (pointer) =>
      sources.open(
        pointer.reference === base.spec
          ? { ...pointer, reference: { ...base.spec, commit: head } }
          : pointer,
      ),
  };
  const keyOf = ({ rule, file, message }: Finding): string => `${rule} ${file ?? ''} ${message}`;
  const remaining = new Set((await checkEnvironment(moved, own, place, name)).findings.map(keyOf));
  const mended = errors.filter(
    (one) => one.rule !== 'commit-missing' && !remaining.has(keyOf(one)),
  );
  const [first] = mended;
  if (!first) return checked;
  const stale = error(
    'stale-pin',
    base.placeOf('spec', 'commit'),
    `${base.title} is pinned to an old commit, which causes ${counted(mended.length, 'error')} already fixed on ${base.spec.branch}. The first is ${describeFinding(first)}`,
    `Write "commit: ${head}", the head of ${base.spec.branch}, or promote that commit.`,
  );
  // A leak goes on until the pin moves, so it is also reported under its own rule.
  const others = checked.findings.filter((one) => !mended.includes(one) || leaksToken(one));
  return { ...checked, findings: [stale, ...others] };
}
