/**
 * - `parse`, `execute`: the scheduler fails too.
 * - `limit`: the input met one of `LIMITS`. The scheduler has none, so it may succeed or hang.
 * - `unpreviewable`: the result depends on chance, the time or the scheduler's pod.
 */
export type TemplateErrorKind = 'parse' | 'execute' | 'limit' | 'unpreviewable';

export class TemplateError extends Error {
  override readonly name = 'TemplateError';

  /** From 1, in the text that pass number `pass` read. */
  line: number | undefined;

  /** 1 for the template itself, 2 for the rendering of its output, and so on. */
  pass = 1;

  /** After the first pass, the text of the line at fault, because no file holds that line. */
  excerpt: string | undefined;

  /** The function that is not defined, that failed or that cannot be previewed. */
  functionName: string | undefined;

  constructor(
    readonly kind: TemplateErrorKind,
    message: string,
    where: { line?: number; functionName?: string } = {},
  ) {
    super(message);
    this.line = where.line;
    this.functionName = where.functionName;
  }
}

/** Fails where Go returns an error or panics. The executor adds the line. */
export function fail(message: string): never {
  throw new TemplateError('execute', message);
}

/** Stops where the scheduler may well succeed, but its result cannot be known here. */
export function cannotPreview(message: string): never {
  throw new TemplateError('unpreviewable', message);
}

/** Keeps a message short when it repeats a part of the input. */
export const abridged = (text: string, length = 60): string =>
  text.length > length ? `${text.slice(0, length)}…` : text;
