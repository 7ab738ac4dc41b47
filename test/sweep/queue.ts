import type { Case } from './cases.js';
import type { Command } from './pairs.js';

/** The runner races the controllers for a few deletes, so one run may not make every write. */
const MOST_MISSES = 3;

/** The cases of one pair that no lab has taken yet. */
export class Queue {
  private readonly waiting: Set<Case>;
  private readonly misses = new Map<Case, number>();
  private readonly needsFirstRun = new Set<Case>();

  constructor(
    private readonly cases: Case[],
    private readonly together: number,
  ) {
    this.waiting = new Set(cases);
  }

  has(command?: Command): boolean {
    return [...this.waiting].some((one) => !command || one.command === command);
  }

  /** The cases for a command's first run. */
  first(command: Command): Case[] {
    return this.take((one) => one.command === command);
  }

  /** The cases for a resumed run: those whose write no earlier run has tried. */
  next(command: Command, tried: Set<string>): Case[] {
    return this.take(
      (one) =>
        one.command === command &&
        one.recovery === 'resume' &&
        !tried.has(one.write.key) &&
        !this.needsFirstRun.has(one),
    );
  }

  /** Takes back a case whose write was not reached, because another fault came first. */
  putBack(one: Case): void {
    this.waiting.add(one);
  }

  /** Takes back a case whose write never came. Returns false once it has had its chances. */
  retry(one: Case, wasFirstRun: boolean): boolean {
    const misses = (this.misses.get(one) ?? 0) + Number(wasFirstRun);
    this.misses.set(one, misses);
    this.needsFirstRun.add(one);
    if (misses < MOST_MISSES) this.waiting.add(one);
    return misses < MOST_MISSES;
  }

  private take(fits: (one: Case) => boolean): Case[] {
    const fitting = this.cases.filter((one) => this.waiting.has(one) && fits(one));
    // A lost reply often heals, which ends the walk, so refusals go first.
    const lead = fitting.find(({ mode }) => mode === 'refused') ?? fitting[0];
    const taken = fitting
      .filter(({ mode, recovery }) => mode === lead?.mode && recovery === lead.recovery)
      .filter((one, at, all) => all.findIndex(({ write }) => write.key === one.write.key) === at)
      .slice(0, this.together);
    for (const one of taken) this.waiting.delete(one);
    return taken;
  }
}
