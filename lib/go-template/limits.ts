import { TemplateError } from './errors.js';

/** What one call of `parseTemplate`, `render`, `parseYaml` or `toYaml` may use. */
export const LIMITS = {
  /** Of a template, its output and any string. Kubernetes stores no object this large. */
  characters: 2_000_000,
  /** A step is one operand, one turn of a loop, one item visited, or a few characters handled. */
  steps: 2_000_000,
  /** Of blocks, parentheses, template calls and values, counted together. */
  depth: 300,
  /** How often a template and then its output are rendered. */
  passes: 20,
  regexCharacters: 2_000,
  /** For work inside libraries, which steps only estimate. */
  seconds: 5,
} as const;

/** Steps that many renderings share. Each takes what it used, and none can take more than is left. */
export interface Budget {
  steps: number;
}

interface Meter {
  readonly allowed: number;
  steps: number;
  depth: number;
  /** The clock is read only now and then, because most renderings end before the first time. */
  nextClockReading: number;
  deadline: number | undefined;
}

const CHARACTERS_PER_STEP = 32;
const STEPS_PER_CLOCK_READING = 2_000;

const newMeter = (allowed: number): Meter => ({
  allowed,
  steps: 0,
  depth: 0,
  nextClockReading: STEPS_PER_CLOCK_READING,
  deadline: undefined,
});

// The engine is synchronous, so one current meter can stand in for an argument to every function.
let meter: Meter | undefined;

export function refuse(reason: string): never {
  throw new TemplateError('limit', reason);
}

/** Runs `work` within the limits. */
export function metered<T>(work: () => T, budget?: Budget): T {
  const outer = meter;
  const own = newMeter(Math.min(LIMITS.steps, budget?.steps ?? Infinity));
  meter = own;
  try {
    return work();
  } catch (error) {
    // The stack or a string can still overflow inside a library or a regular expression.
    if (isOverflow(error)) refuse('the input is too large or nested too deeply');
    throw error;
  } finally {
    meter = outer;
    if (budget) budget.steps -= Math.min(own.steps, own.allowed);
  }
}

const isOverflow = (error: unknown): boolean =>
  (error as Partial<Error> | null)?.name === 'RangeError';

export function spend(steps: number): void {
  if (!meter) return;
  meter.steps += steps;
  if (meter.steps > meter.allowed) {
    refuse(
      meter.allowed < LIMITS.steps
        ? 'the templates together take more steps than their budget allows'
        : `the work takes more than ${figure(LIMITS.steps)} steps`,
    );
  }
  if (meter.steps >= meter.nextClockReading) checkClock();
}

export function checkClock(): void {
  if (!meter) return;
  const now = performance.now();
  meter.nextClockReading = meter.steps + STEPS_PER_CLOCK_READING;
  meter.deadline ??= now + LIMITS.seconds * 1000;
  if (now > meter.deadline) refuse(`the work takes more than ${LIMITS.seconds} seconds`);
}

/** Call this before building a string whose length the input decides. */
export function checkLength(length: number): void {
  if (length > LIMITS.characters) {
    refuse(`the text is longer than ${figure(LIMITS.characters)} characters`);
  }
}

/** Pays for reading or writing a string. */
export function spendOn(text: string): string {
  checkLength(text.length);
  spend(Math.floor(text.length / CHARACTERS_PER_STEP));
  return text;
}

/** Runs one level of a recursion. */
export function nested<T>(work: () => T): T {
  if (!meter) return work();
  const own = meter;
  spend(1);
  if (++own.depth > LIMITS.depth) {
    refuse(`blocks, template calls or values are nested more than ${LIMITS.depth} deep`);
  }
  try {
    return work();
  } finally {
    own.depth--;
  }
}

/** Joins strings, unless the result would be too long. */
export function joined(parts: readonly string[], separator = ''): string {
  spend(parts.length);
  checkLength(parts.reduce((sum, part) => sum + part.length + separator.length, -separator.length));
  return parts.join(separator);
}

/** Replaces every match, and pays for each as it goes. */
export function replaced(text: string, pattern: RegExp, by: (match: string) => string): string {
  let length = text.length;
  return text.replace(pattern, (match) => {
    const replacement = by(match);
    spend(1);
    checkLength((length += replacement.length - match.length));
    return replacement;
  });
}

const figure = (count: number): string => String(count).replace(/\B(?=(\d{3})+$)/g, ',');
