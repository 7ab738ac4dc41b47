import { refuse } from '../../base/errors.js';
import type { Invocation } from '../../base/invocation.js';
import type { PlannedChange } from '../../base/io.js';
import { type Change, isDestructive, takesAway } from '../resources/change.js';

export interface Question {
  /** The plan, as the user reads it. */
  readonly text: string;
  readonly question: string;
  /** Whether an unattended run needs `--yes`. */
  readonly needsYes?: boolean;
  /** What to consider before a yes. */
  readonly caution?: string;
  /** What the user must type, in place of a yes. */
  readonly typed?: string;
}

function keyOf(change: PlannedChange): string {
  const { address, description, action } = change;
  return `${address ?? description} ${isDestructive(change) ? action : 'add'}`;
}

/** What the user has agreed to in this command. The journal records no change that is not here. */
export class Confirmation {
  readonly #agreed = new Set<string>();
  readonly #agreedOff = new Set<string>();
  #isAccepted = false;

  constructor(
    private readonly invocation: Invocation,
    private readonly hasWritten: () => boolean,
  ) {}

  /** Shows a plan and gets a yes. Returns whether a person answered, during which time passed. */
  async obtain(changes: readonly Change[], question: Question): Promise<boolean> {
    const { invocation } = this;
    const { io } = invocation;
    const { caution } = question;
    const unconfirmed = changes.filter((change) => !this.#covers(change));
    if (unconfirmed.length === 0) return false;
    // A plan that follows a write may add resources, but may not destroy more than the first listed.
    if (this.hasWritten() || this.#isAccepted)
      for (const change of unconfirmed.filter((one) => isDestructive(one) || takesAway(one)))
        this.require(change);
    const prompts = invocation.options.yes ? undefined : io.prompts;
    const isUnanswered = !invocation.options.yes && !prompts && question.needsYes === true;
    io.tell({
      type: 'info',
      message: `\n${question.text}\n${prompts && caution ? `\n${caution}\n` : ''}`,
      essential: prompts !== undefined || isUnanswered,
      changes: changes.map(({ action, address, description, detail }) => ({
        action,
        address,
        description,
        detail,
      })),
    });
    if (isUnanswered)
      refuse(
        'NOT_CONFIRMED',
        `Nobody is here to answer: ${question.question}`,
        caution ? `${caution} To go on, add --yes.` : 'Add --yes.',
      );
    const isYes =
      !prompts ||
      (question.typed
        ? (await prompts.text({
            message: `Type ${question.typed} to destroy it`,
            fallback: '',
          })) === question.typed
        : await prompts.confirm(question.question, !caution && !changes.some(takesAway)));
    if (!isYes)
      refuse(
        'NOT_CONFIRMED',
        question.typed ? 'That is not its name.' : 'You said no.',
        'Run this again when you are ready.',
      );
    this.#agree(changes);
    return prompts !== undefined;
  }

  /** Records changes that the user has confirmed already, in one plan for several stacks. */
  accept(changes: readonly Change[]): void {
    this.#agree(changes);
    this.#isAccepted = true;
  }

  require(change: Change): void {
    if (this.#covers(change)) return;
    const off = this.#unlistedOff(change).map((words) => ` It switches off ${words}.`);
    refuse(
      'NOT_CONFIRMED',
      `This run now needs a change that its plan did not list: ${change.action} ${change.description}.${off.join('')}`,
      'Run the same command again to see the new plan.',
    );
  }

  #agree(changes: readonly Change[]): void {
    for (const change of changes) {
      this.#agreed.add(keyOf(change));
      for (const words of change.switchesOff ?? []) this.#agreedOff.add(words);
    }
  }

  #unlistedOff({ switchesOff = [] }: Change): string[] {
    return switchesOff.filter((words) => !this.#agreedOff.has(words));
  }

  /** Updating what this command itself creates or imports overwrites nobody's work. */
  #covers(change: Change): boolean {
    if (this.#unlistedOff(change).length > 0) return false;
    const asAddition = change.action === 'update' && keyOf({ ...change, action: 'create' });
    return (
      this.#agreed.has(keyOf(change)) || (asAddition !== false && this.#agreed.has(asAddition))
    );
  }
}
