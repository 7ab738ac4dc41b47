/** A small seeded source of choices. The same seed gives the same choices on every machine. */
export class Random {
  private state: number;

  constructor(seed: number) {
    this.state = Math.imul(seed, 0x85ebca6b);
  }

  /** From 0 up to, but not including, `limit`. */
  below(limit: number) {
    let mixed = (this.state = (this.state + 0x9e3779b9) | 0);
    mixed = Math.imul(mixed ^ (mixed >>> 16), 0x21f0aaad);
    mixed = Math.imul(mixed ^ (mixed >>> 15), 0x735a2d97);
    return Math.floor((((mixed ^ (mixed >>> 15)) >>> 0) / 2 ** 32) * limit);
  }

  chance(probability: number) {
    return this.below(10_000) < probability * 10_000;
  }

  pick<T>(choices: readonly T[]) {
    return choices[this.below(choices.length)]!;
  }

  several<T>(least: number, most: number, make: () => T) {
    return Array.from({ length: least + this.below(most - least + 1) }, make);
  }
}
