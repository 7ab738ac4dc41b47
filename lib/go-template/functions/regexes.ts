import { fail } from '../errors.js';
import { compileRegex, type Match, matchesOf, type Regex } from '../go/regex.js';
import { joined, replaced } from '../limits.js';
import { GoSlice, stringList } from '../values.js';
import { fn, type Functions } from './signature.js';

const REFERENCE = /\$(?:\$|[\p{L}\p{Nd}_]+|\{[\p{L}\p{Nd}_]+\})/gu;

export const REGEXES: Functions = {
  // Only this one does not fail on a wrong expression.
  regexMatch: fn(['string', 'string'], (pattern, text) => {
    const regex = compileRegex(pattern);
    return typeof regex !== 'string' && matchesOf(regex, text, 1).length > 0;
  }),
  regexFind: fn(['string', 'string'], (pattern, text) => find(pattern, text, 1n)[0]?.text ?? ''),
  regexFindAll: fn(['string', 'string', 'int'], (pattern, text, count) => {
    const found = find(pattern, text, count).map((match) => match.text);
    return new GoSlice('[]string', found, found.length === 0);
  }),
  regexReplaceAll: fn(['string', 'string', 'string'], (pattern, text, replacement) => {
    const regex = compiled(pattern);
    const matches = matchesOf(regex, text, Infinity, replacement.includes('$'));
    return replace(text, matches, (match) => expand(replacement, regex, match));
  }),
  regexReplaceAllLiteral: fn(['string', 'string', 'string'], (pattern, text, replacement) =>
    replace(text, find(pattern, text, -1n), () => replacement),
  ),
  regexSplit: fn(['string', 'string', 'int'], (pattern, text, count) => {
    const matches = find(pattern, text, count);
    if (count === 0n) return new GoSlice('[]string', [], true);
    return stringList(pattern && !text ? [''] : split(text, matches, Number(count)));
  }),
};

function compiled(pattern: string): Regex {
  const regex = compileRegex(pattern);
  return typeof regex === 'string' ? fail(regex) : regex;
}

const find = (pattern: string, text: string, count: bigint): Match[] =>
  matchesOf(compiled(pattern), text, count < 0 ? Infinity : Number(count));

function replace(text: string, matches: Match[], by: (match: Match) => string): string {
  const parts = matches.flatMap((match, index) => [
    text.slice(matches[index - 1]?.end ?? 0, match.start),
    by(match),
  ]);
  return joined([...parts, text.slice(matches.at(-1)?.end)]);
}

/** A name runs as far as it can, so `$1x` is the group called `1x`, which is empty. */
const expand = (replacement: string, regex: Regex, { groups }: Match): string =>
  replaced(replacement, REFERENCE, (reference) => {
    if (reference === '$$') return '$';
    const name = reference.replace(/[${}]/g, '');
    const index = /^(0|[1-9]\d*)$/.test(name) ? Number(name) : regex.names.get(name);
    return groups[index ?? -1] ?? '';
  });

/** An empty match at either end of the text splits nothing off. */
function split(text: string, matches: Match[], count: number): string[] {
  const parts: string[] = [];
  let previous = { start: 0, end: 0 };
  for (const match of matches) {
    if (parts.length === count - 1) break;
    if (match.end > 0) parts.push(text.slice(previous.end, match.start));
    previous = match;
  }
  return previous.start === text.length ? parts : [...parts, text.slice(previous.end)];
}
