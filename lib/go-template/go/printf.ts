import { joined, spend } from '../limits.js';
import { integerOf, typeOf, type Value } from '../values.js';
import { withReplacementCharacters } from './bytes.js';
import type { Directive } from './format-scalar.js';
import { format, show } from './format.js';

/** fmt takes no width or precision above this. */
const LARGEST = 1_000_000;

/** `fmt.Sprintf`. It never fails: a mistake is described in the result. */
export const sprintf = (pattern: string, operands: readonly Value[]): string =>
  new Printer(pattern, operands).print();

class Printer {
  private readonly output: string[] = [];
  private position = 0;
  private nextOperand = 0;
  /** Once a directive has an index such as `[2]`, unused operands are not reported. */
  private anyIndex = false;
  private badIndex = false;

  constructor(
    private readonly pattern: string,
    private readonly operands: readonly Value[],
  ) {}

  print(): string {
    for (;;) {
      this.output.push(this.take(/[^%]*/y));
      if (!this.take(/%/y)) break;
      spend(4);
      const directive = this.directive();
      this.output.push(this.apply(directive));
    }
    const unused = this.anyIndex ? [] : this.operands.slice(this.nextOperand);
    if (unused.length) {
      const typed = unused.map(
        (value) => (value === null ? '' : `${typeOf(value)}=`) + show(value),
      );
      this.output.push(`%!(EXTRA ${joined(typed, ', ')})`);
    }
    return joined(this.output);
  }

  private take(expected: RegExp): string {
    expected.lastIndex = this.position;
    const text = expected.exec(this.pattern)?.[0] ?? '';
    this.position += text.length;
    return text;
  }

  /** Reads `flags [index] width . [index] precision [index] verb`. */
  private directive(): Directive {
    this.badIndex = false;
    const flags = this.take(/[-+# 0]*/y);
    let indexed = this.index();
    let width: number | undefined;
    let precision: number | undefined;
    if (this.take(/\*/y)) {
      width = this.starOperand();
      if (width === undefined) this.output.push('%!(BADWIDTH)');
      indexed = false;
    } else {
      width = this.number();
      this.badIndex ||= indexed && width !== undefined;
    }
    if (this.take(/\.(?!$)/y)) {
      this.badIndex ||= indexed;
      indexed = this.index();
      if (this.take(/\*/y)) {
        const given = this.starOperand() ?? -1;
        if (given < 0) this.output.push('%!(BADPREC)');
        else precision = given;
        indexed = false;
      } else precision = this.number() ?? 0;
    }
    if (!indexed) this.index();
    const verb = withReplacementCharacters(this.take(/[^]/uy));
    const [sharp, plus] = [flags.includes('#'), flags.includes('+')];
    return {
      verb,
      precision,
      width: width && Math.abs(width),
      minus: flags.includes('-') || (width ?? 0) < 0,
      zero: flags.includes('0'),
      space: flags.includes(' '),
      ...(verb === 'v' || verb === 'w' ? { goSyntax: sharp, fieldNames: plus } : { sharp, plus }),
    };
  }

  private apply(directive: Directive): string {
    const { verb } = directive;
    if (!verb) return '%!(NOVERB)';
    if (verb === '%') return '%';
    if (this.badIndex) return `%!${verb}(BADINDEX)`;
    const operand = this.operand();
    return operand === undefined ? `%!${verb}(MISSING)` : format(operand, directive);
  }

  private operand(): Value | undefined {
    return this.nextOperand < this.operands.length ? this.operands[this.nextOperand++] : undefined;
  }

  private starOperand(): number | undefined {
    const value = Number(integerOf(this.operand()));
    return Math.abs(value) <= LARGEST ? value : undefined;
  }

  private number(): number | undefined {
    const digits = this.take(/\d*/y);
    if (!isTooLong(digits)) return digits ? Number(digits) : undefined;
    // fmt gives up on the rest of the pattern.
    this.position = this.pattern.length;
    return undefined;
  }

  /** Reads an index, and tells whether there was a well-formed one. */
  private index(): boolean {
    if (this.pattern[this.position] !== '[') return false;
    spend((this.pattern.length - this.position) >> 6);
    const digits = /^\[(\d+)\]$/.exec(this.take(/\[(?=[^]{2})[^\]]*\]|\[/y))?.[1];
    const index = digits === undefined || isTooLong(digits) ? undefined : Number(digits);
    this.anyIndex = true;
    if (index && index <= this.operands.length) this.nextOperand = index - 1;
    else this.badIndex = true;
    return index !== undefined;
  }
}

/** fmt checks the size before it reads each digit, so the last digit is free. */
const isTooLong = (digits: string): boolean => Number(digits.slice(0, -1)) > LARGEST;
