import { casesOf, select, type Selection } from './cases.js';
import { PAIRS, type Pair } from './pairs.js';
import { Queue } from './queue.js';
import { recordReferences, type Reference } from './reference.js';
import { Stage } from './stage.js';
import { Tally } from './tally.js';
import { type Ending, Trial } from './trial.js';

export interface Options extends Selection {
  /** Keys of `PAIRS`. */
  pairs: string[];
  /** How many labs run at once. */
  jobs: number;
  /** How many faults one run may carry. */
  together: number;
  print(line: string): void;
}

/** What the labs that work on one pair share. */
interface Plan {
  create: Reference;
  remove: Reference;
  queue: Queue;
}

/** A clean run that fails this often would fail for ever. */
const MOST_FAILURES_OUTSIDE_CASES = 2;

export async function sweep(options: Options): Promise<Tally> {
  const tally = new Tally(options.print);
  const sweeps = options.pairs.map((name) => new PairSweep(name, options, tally));
  // Each job starts on another pair, so that the reference runs overlap, and then helps the others.
  const job = async (offset: number) => {
    for (const step of sweeps.keys()) await sweeps[(offset + step) % sweeps.length]!.work();
  };
  await Promise.all(Array.from({ length: options.jobs }, (_, offset) => job(offset)));
  return tally;
}

class PairSweep {
  private readonly pair: Pair;
  private plan?: Promise<Plan | undefined>;
  private failuresOutsideCases = 0;

  constructor(
    private readonly name: string,
    private readonly options: Options,
    private readonly tally: Tally,
  ) {
    this.pair = PAIRS[name]!;
  }

  /** Runs cases in one lab at a time until none is left. Several jobs may call it at once. */
  async work(): Promise<void> {
    if (!this.plan) await this.begin();
    const plan = await this.plan;
    while (plan?.queue.has() && this.failuresOutsideCases < MOST_FAILURES_OUTSIDE_CASES)
      await this.inNewLab((stage) => this.cycle(stage, plan));
  }

  /** Records the references, shares the plan, and goes on in the same lab. */
  private async begin(): Promise<void> {
    let share!: (plan?: Plan) => void;
    this.plan = new Promise((resolve) => (share = resolve));
    await this.inNewLab(async (stage) => {
      const plan = await this.discover(stage);
      share(plan);
      if (await stage.reset()) await this.cycle(stage, plan);
    });
    share(undefined);
  }

  private async discover(stage: Stage): Promise<Plan> {
    const { options } = this;
    const [create, remove] = await recordReferences(stage, this.pair);
    const cases = [create, remove].flatMap(({ command, writes }) => {
      const chosen = select(casesOf(command, writes, options.seed), options);
      this.tally.plan(command.name, writes.length, chosen.length);
      return chosen;
    });
    return { create, remove, queue: new Queue(cases, options.together) };
  }

  /** Creates and removes in turn, for as long as the lab is fit for the next case. */
  private async cycle(stage: Stage, { create, remove, queue }: Plan): Promise<void> {
    const trial = (reference: Reference) =>
      new Trial(stage, reference, reference === remove, queue, this.tally).run();
    while (queue.has()) {
      let ending: Ending = await trial(create);
      if (ending === 'finished') {
        do {
          // A new lab is quicker than a `destroy` that tests nothing.
          if (!queue.has(this.pair.base ? undefined : remove.command)) return;
          ending = await trial(remove);
        } while (ending === 'undone');
      }
      if (ending === 'broken' || !(await stage.reset())) return;
    }
  }

  private async inNewLab(work: (stage: Stage) => Promise<void>): Promise<void> {
    const report = (error: unknown) => {
      this.failuresOutsideCases++;
      this.tally.failOutsideCases(this.name, error);
    };
    const stage = await Stage.start(this.pair).catch(report);
    if (!stage) return;
    await work(stage).catch(report);
    await stage.stop().catch(report);
  }
}
