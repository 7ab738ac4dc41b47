import { type Finding, type Place, warning } from '../finding.js';

const MOST_BYTES = 384 * 2 ** 20;

/** Reading stopped because going on would take too much memory. That is no fault of the files. */
export class TooLarge extends Error {
  finding(place: Place): Finding {
    const fix = 'Split it, or move what is not a manifest to another repository.';
    return warning('not-checked', place, `Not fully checked: ${this.message}.`, fix);
  }
}

/**
 * Estimates the memory that the model keeps of what it reads. The branches of one folder share a
 * budget, and so do all the repositories that one command reads from GitHub.
 */
export class ReadBudget {
  #spent = 0;

  get room(): number {
    return MOST_BYTES - this.#spent;
  }

  /** For what may never be needed, such as an application's source code. */
  get spareRoom(): number {
    return this.room - MOST_BYTES / 2;
  }

  /** Throws a TooLarge once there is no room. */
  spend(bytes: number): void {
    this.#spent += bytes;
    if (this.room < 0) throw new TooLarge('the files are too large to read together');
  }

  /** A file can give a finding for each of its values, and each is copied on its way to the output. */
  spendOn({ message }: Finding): void {
    this.spend(2000 + 8 * message.length);
  }

  /** Whatever `read` had kept when it ran out of room is dropped, so smaller sources can still be read. */
  attempt<T>(read: () => T, instead: (cause: TooLarge) => T): T {
    const before = this.#spent;
    try {
      return read();
    } catch (cause) {
      if (!(cause instanceof TooLarge)) throw cause;
      this.#spent = before;
      return instead(cause);
    }
  }
}
