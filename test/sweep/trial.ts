import { type Case, faultOf } from './cases.js';
import { AS, expectWorld } from './compare.js';
import type { Queue } from './queue.js';
import type { Reference } from './reference.js';
import type { Outcome, Tally } from './tally.js';
import type { Run, Stage } from './stage.js';
import { differences, type World } from './world.js';
import { keyOf } from './writes.js';

/** No rollback brings back a secret, a Helm release or its syncs, a repository, or what is in Azure. */
const BEYOND_RESTORING =
  /^(cluster\/((Secret|Release)\/|\w+\/flux-system\/kalypso-)|azure\/|github\/[^/]+\/[^/]+\/(secrets\/|settings\/private$))/;

/** Where a trial leaves the lab. */
export type Ending = 'finished' | 'undone' | 'broken';

/** One command, from its starting world through faults until it is finished or rolled back. */
export class Trial {
  /** The cases that this trial answers for, each with how it ends if the comparisons pass. */
  private readonly outcomes = new Map<Case, Outcome>();
  private readonly tried = new Set<string>();

  constructor(
    private readonly stage: Stage,
    private readonly reference: Reference,
    private readonly isRemoval: boolean,
    private readonly queue: Queue,
    private readonly tally: Tally,
  ) {}

  async run(): Promise<Ending> {
    const started = Date.now();
    try {
      const ending = await this.walk();
      await this.stage.expectBystandersUnchanged();
      this.tally.pass(this.outcomes, Date.now() - started);
      return ending;
    } catch (error) {
      if (this.outcomes.size === 0) throw error;
      this.tally.fail([...this.outcomes.keys()], error, Date.now() - started);
      return 'broken';
    }
  }

  /** Each resumed run carries the next fault that is still ahead of it. */
  private async walk(): Promise<Ending> {
    const { stage, queue } = this;
    const { command } = this.reference;
    let cases = queue.first(command);
    while (cases.length > 0) {
      for (const one of cases) this.outcomes.set(one, 'resumed');
      const [before, config] = [await stage.look(), await stage.readConfig()];
      const run = await stage.run(command.line, cases.map(faultOf));
      const bitten = this.keepBitten(cases, run);
      if (run.exitCode === 0) {
        for (const one of bitten) this.outcomes.set(one, 'healed');
        return this.expectFinished();
      }
      await this.expectHonestFailure(run, before);
      if (bitten[0]!.recovery === 'rollback') return this.rollBack(before, config);
      cases = queue.next(command, this.tried);
    }
    await stage.succeed(command.line);
    return this.expectFinished();
  }

  /** A case counts only if the log shows its fault. The others go back into the queue. */
  private keepBitten(cases: Case[], { requests, exitCode, account }: Run): Case[] {
    const wasFirstRun = this.tried.size === 0;
    for (const request of requests) this.tried.add(keyOf(request));
    const faulted = requests.filter((request) => request.faulted).map(keyOf);
    const bitten = cases.filter(({ write }) => faulted.includes(write.key));
    if (bitten.length === 0 && exitCode !== 0) throw new Error(`No fault bit, yet ${account}`);
    for (const one of cases.filter((each) => !bitten.includes(each))) {
      this.outcomes.delete(one);
      if (bitten.length > 0) this.queue.putBack(one);
      else if (!this.queue.retry(one, wasFirstRun))
        this.tally.fail([one], 'The fault never bit: only the reference run made this write.', 0);
    }
    return bitten;
  }

  private async expectHonestFailure({ exitCode, account }: Run, before: World): Promise<void> {
    if (exitCode === 1 || exitCode === 4) return;
    if (exitCode !== 3) throw new Error(`Expected exit 0, 1 or 4, but ${account}`);
    await expectWorld(this.stage.look, before, AS.untouched, `${account}\nYet the world changed`);
  }

  private async expectFinished(): Promise<Ending> {
    const { command, finished } = this.reference;
    await expectWorld(this.stage.look, finished, AS.equivalent, 'A clean run ends otherwise');
    if (this.outcomes.size > 0 && !command.leavesNoInstallation)
      await this.stage.succeed('plan --detailed-exitcode');
    return 'finished';
  }

  private async rollBack(before: World, config: string): Promise<Ending> {
    const { stage, isRemoval } = this;
    const { exitCode, errors, account } = await stage.run('rollback');
    if (isRemoval && exitCode === 1 && errors.includes('REMOVAL_INCOMPLETE'))
      return this.finishAfterLeftovers(before, account);
    if (exitCode === 0) {
      const view = isRemoval ? AS.equivalent : AS.restored;
      await expectWorld(stage.look, before, view, `${account}\nYet the world is not as before`);
    } else if (exitCode === 3 && errors.includes('NOTHING_TO_ROLL_BACK')) {
      await expectWorld(stage.look, before, AS.untouched, `${account}\nYet the world changed`);
    } else throw new Error(account);
    this.endAs('rolled back');
    // A rollback leaves the file as saved, and the next case must start as this one did.
    await stage.writeConfig(config);
    return 'undone';
  }

  private async finishAfterLeftovers(before: World, account: string): Promise<Ending> {
    const lost = differences(before.portable, (await this.stage.look()).portable);
    if (!lost.some((path) => BEYOND_RESTORING.test(path)))
      throw new Error(`No secret, release, repository or cluster is gone, yet ${account}`);
    this.endAs('leftovers');
    await this.stage.succeed(this.reference.command.line);
    return this.expectFinished();
  }

  private endAs(outcome: Outcome): void {
    for (const one of this.outcomes.keys()) this.outcomes.set(one, outcome);
  }
}
