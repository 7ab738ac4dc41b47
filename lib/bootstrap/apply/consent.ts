/** The one question that `up` asks about the plans of any number of stacks. */
import type { Installation } from '../stack/installation.js';
import { mayBeStale } from '../../config/settings.js';
import { type Change, isDeletion, takesAway } from '../resources/change.js';
import type { Question } from '../journal/confirm.js';
import { describePlan } from '../../base/plan-text.js';
import { changesOf, type Plan, summarize } from './plan.js';

/** One stack's plan, as it is put to the user. */
export interface Shown {
  readonly changes: readonly Change[];
  readonly text: string;
  /** Whether an unattended run needs `--yes` for it even with `--allow-destroy`. */
  readonly needsYes?: boolean;
}

export function shown(plan: Plan): Shown {
  return {
    changes: changesOf(plan),
    text: describePlan(summarize(plan)),
    needsYes:
      plan.live.installation.stateMove !== undefined ||
      plan.direct.some(({ needsYes }) => needsYes),
  };
}

/** `ask` is the question without its question mark. */
export function questionAbout(
  installation: Installation,
  plans: readonly Shown[],
  ask: string,
): Question {
  const changes = plans.flatMap((plan) => plan.changes);
  const isLoss = changes.some(takesAway);
  const loss = changes.some(isDeletion) ? 'its deletions' : 'what it switches off';
  return {
    text: plans.flatMap((plan) => (plan.changes.length > 0 ? plan.text : [])).join('\n\n'),
    question: isLoss ? `${ask}, with ${loss}?` : `${ask}?`,
    needsYes:
      plans.some(({ needsYes }) => needsYes) ||
      (isLoss && !installation.invocation.options.allowDestroy),
    caution: isLoss ? mayBeStale(installation) : undefined,
  };
}
