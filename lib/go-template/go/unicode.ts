import { spend } from '../limits.js';

export const codeOf = (character: string): number => character.codePointAt(0) ?? 0;

export function charactersOf(text: string): string[] {
  spend(text.length >> 1);
  return Array.from(text);
}

export const isSpace = (character: string): boolean => /\p{White_Space}/u.test(character);

export const isPrintable = (character: string): boolean =>
  /[\p{L}\p{M}\p{N}\p{P}\p{S} ]/u.test(character);

/** Removes the characters that pass `test` from the start. */
export function trimStart(text: string, test: (character: string) => boolean): string {
  let start = 0;
  for (const character of text) {
    if (!test(character)) break;
    start += character.length;
  }
  spend(start >> 2);
  return text.slice(start);
}

/** A regular expression that ends in `+$` would take quadratic time for this. */
export function trimEnd(text: string, test: (character: string) => boolean): string {
  let end = text.length;
  while (end > 0) {
    const width = (text.codePointAt(end - 2) ?? 0) > 0xffff ? 2 : 1;
    if (!test(text.slice(end - width, end))) break;
    end -= width;
  }
  spend((text.length - end) >> 2);
  return text.slice(0, end);
}

export const trim = (text: string, test: (character: string) => boolean): string =>
  trimEnd(trimStart(text, test), test);

/** Go's `strings.TrimSpace`, whose spaces are not JavaScript's. */
export const trimSpace = (text: string): string => trim(text, isSpace);

// Go maps one character to one character, where JavaScript turns `ß` into `SS`.
const isOneCharacter = (text: string): boolean => text === String.fromCodePoint(codeOf(text));

export function toUpper(character: string): string {
  const upper = character.toUpperCase();
  if (isOneCharacter(upper)) return upper;
  // Greek letters with an iota below have a capital that is one character.
  const [base = '', ...marks] = character.normalize('NFD');
  const capital = (base.toUpperCase() + marks.join('')).normalize('NFC');
  return marks.includes('\u0345') && isOneCharacter(capital) ? capital : character;
}

export const toLower = (character: string): string =>
  String.fromCodePoint(codeOf(character.toLowerCase()));

export function toTitle(character: string): string {
  const digraph = ['Ǆǅǆ', 'Ǉǈǉ', 'Ǌǋǌ', 'Ǳǲǳ'].find((forms) => forms.includes(character));
  if (digraph) return digraph.charAt(1);
  // Georgian has capitals, but does not start words with them.
  return /[\u10d0-\u10ff]/.test(character) ? character : toUpper(character);
}

export const hex = (code: number | bigint, digits: number): string =>
  code.toString(16).padStart(digits, '0');
