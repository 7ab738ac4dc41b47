import { abridged, fail } from '../errors.js';
import { spend } from '../limits.js';
import type { Result } from './arguments.js';

/** The variables of one running template. A later declaration hides an earlier one of its name. */
export class Variables {
  private readonly names = ['$'];
  private readonly values: Result[];

  constructor(data: Result) {
    this.values = [data];
  }

  get count(): number {
    return this.names.length;
  }

  /** Ends the scope of all but the first `count`. */
  keep(count: number): void {
    while (this.names.length > count) {
      this.names.pop();
      this.values.pop();
    }
  }

  declare(name: string, value: Result): void {
    this.names.push(name);
    this.values.push(value);
  }

  assign(name: string, value: Result): void {
    this.values[this.find(name)] = value;
  }

  get(name: string): Result {
    return this.values[this.find(name)];
  }

  private find(name: string): number {
    const index = this.names.lastIndexOf(name);
    spend((this.names.length - index) >> 4);
    return index < 0 ? fail(`undefined variable "${abridged(name)}"`) : index;
  }
}
