import { distance } from 'fastest-levenshtein';

/** Longer text is no mistyped name, and would be slow to compare. */
const MAX_COMPARED = 320;

/** The candidate that is spelled most like `typed`, or like any of several. */
export function nearest(
  typed: string | readonly string[],
  candidates: Iterable<string>,
): string | undefined {
  const texts = [typed].flat().map((text) => text.slice(0, MAX_COMPARED));
  let best: { candidate: string; edits: number } | undefined;
  for (const candidate of new Set(candidates)) {
    for (const text of texts) {
      const edits = distance(text, candidate) / Math.max(text.length, candidate.length);
      if (!best || edits < best.edits) best = { candidate, edits };
    }
  }
  return best?.candidate;
}
