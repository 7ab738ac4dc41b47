/** A step is one line of `status`: a part of the way from a commit to the members that run it. */
import { commandLine } from '../base/command-line.js';
import type { Problem } from '../base/errors.js';
import type { Verdict } from './verdict.js';

/** The steps of an environment with their titles, in the order that a commit travels. */
const STAGES = {
  promotion: 'promotion',
  sync: 'sync',
  workloads: 'workloads',
  assignments: 'assignments',
  'pull-request': 'pull request',
  // Members come before the gate, because a member's step says more exactly why the gate is stuck.
  member: 'member',
  gate: 'health gate',
} as const;

/** A step as `status --json` has it. */
export interface ReportedStep extends Omit<Verdict, 'refusal'> {
  readonly id: string;
  readonly title: string;
}

interface Place {
  readonly environment: string;
  readonly stage: keyof typeof STAGES;
  /** Set in the stage `member`. */
  readonly member?: string;
}

/** A step that every environment relies on, such as Flux, has no `environment` and no `stage`. */
export type Step = ReportedStep & Verdict & Partial<Place>;

export function stepAt(place: Place, verdict: Verdict): Step {
  const { environment, stage, member } = place;
  return {
    id: `${environment}:${stage}${member ? `:${member}` : ''}`,
    title: `${environment}: ${STAGES[stage]}${member ? ` ${member}` : ''}`,
    ...place,
    ...verdict,
  };
}

/** The shared steps as they are given, then those of each environment, then those of any other. */
export function inOrder(steps: readonly Step[], environments: readonly string[]): Step[] {
  const names = [undefined, ...environments, ...steps.map(({ environment }) => environment)];
  const stages: unknown[] = Object.keys(STAGES);
  return steps.toSorted(
    (one, other) =>
      names.indexOf(one.environment) - names.indexOf(other.environment) ||
      stages.indexOf(one.stage) - stages.indexOf(other.stage),
  );
}

export function reported({ id, title, state, message, remedy, url, since }: Step): ReportedStep {
  return { id, title, state, message, remedy, url, since };
}

export function unhealthy(step: Verdict & { readonly title: string }): Problem {
  const { title, message, remedy, refusal } = step;
  return {
    code: 'UNHEALTHY',
    message: `${title}${refusal ? ':' : ' is not working.'} ${message}`,
    remedy: remedy ?? `Run \`${commandLine('status')}\`.`,
  };
}
