/** The values that CDKTF cannot carry into a stack as they are. */

/** CDKTF gives up at 200 levels, of which the stack itself takes a few. */
const MAX_DEPTH = 190;

/** CDKTF marks a number as a token by its first two bytes. */
const NUMBER_TOKEN_MARKERS = [0xfbff, 0xfdff];

export interface Limit {
  readonly path: readonly PropertyKey[];
  readonly message: string;
  readonly remedy: string;
}

/** The first part of a setting that synthesis would replace or fail on. */
export function beyondSynthesis(value: unknown, path: readonly string[] = []): Limit | undefined {
  if (looksLikeToken(value)) {
    return {
      path,
      message:
        'This looks like a token of CDK for Terraform, which would put another value in its place.',
      remedy: 'Write it without "{TfToken[", or with a number above -1e289.',
    };
  }
  if (typeof value !== 'object' || value === null) return undefined;
  if (path.length === MAX_DEPTH) {
    const message = `This is nested more than ${MAX_DEPTH} levels deep.`;
    return { path: path.slice(0, 1), message, remedy: 'Flatten it.' };
  }
  for (const [key, item] of Object.entries(value)) {
    const found = beyondSynthesis(key, path) ?? beyondSynthesis(item, [...path, key]);
    if (found) return found;
  }
  return undefined;
}

function looksLikeToken(value: unknown): boolean {
  if (typeof value === 'number') {
    const bytes = new DataView(new ArrayBuffer(8));
    bytes.setFloat64(0, value);
    return NUMBER_TOKEN_MARKERS.includes(bytes.getUint16(0));
  }
  if (typeof value !== 'string') return false;
  const numbers = value.match(/-[\d.]+e\+?\d+/g) ?? [];
  return /[$#&]\{TfToken\[/.test(value) || numbers.map(parseFloat).some(looksLikeToken);
}
