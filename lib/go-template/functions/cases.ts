import { cannotPreview } from '../errors.js';
import { isAscii, withReplacementCharacters } from '../go/bytes.js';
import { charactersOf, isSpace, toLower, toTitle, toUpper } from '../go/unicode.js';
import { replaced, spend } from '../limits.js';
import { fn, type Functions, type GoFunction } from './signature.js';

const ofText = (body: (text: string) => string): GoFunction =>
  fn(['string'], (text) => body(withReplacementCharacters(text)));

/** `change` also gets the character before, which is a space at the start. */
function mapCharacters(
  text: string,
  change: (character: string, before: string) => string,
): string {
  spend(text.length);
  return charactersOf(text)
    .map((character, index, all) => change(character, all[index - 1] ?? ' '))
    .join('');
}

const endsWord = (character: string): boolean =>
  isAscii(character) ? /\W/.test(character) : isSpace(character);

export const CASES: Functions = {
  upper: ofText((text) => (isAscii(text) ? text.toUpperCase() : mapCharacters(text, toUpper))),
  lower: ofText((text) => (isAscii(text) ? text.toLowerCase() : mapCharacters(text, toLower))),
  title: ofText((text) =>
    mapCharacters(text, (it, before) => (endsWord(before) ? toTitle(it) : it)),
  ),
  untitle: ofText((text) =>
    mapCharacters(text, (it, before) => (isSpace(before) ? toLower(it) : it)),
  ),
  swapcase: ofText((text) => mapCharacters(text, swapCase)),
  camelcase: ofText(camelCase),
  snakecase: fn(['string'], (text) => joinWords(text, '_')),
  kebabcase: fn(['string'], (text) => joinWords(text, '-')),
};

function swapCase(character: string, before: string): string {
  if (/[\p{Lu}\p{Lt}]/u.test(character)) return toLower(character);
  if (!/\p{Ll}/u.test(character)) return character;
  return isSpace(before) ? toTitle(character) : toUpper(character);
}

const CONNECTOR = String.raw`\-_\p{White_Space}`;
const AFTER_CONNECTORS = new RegExp(`(?:^[${CONNECTOR}]*|[${CONNECTOR}])[^${CONNECTOR}]`, 'gu');
const ONLY_CONNECTORS = new RegExp(`^[${CONNECTOR}]+$`, 'u');

/** Connectors at the start stay. Elsewhere, the last one before a word goes. */
function camelCase(text: string): string {
  // Sprig repeats the last character of a text that has no word.
  if (ONLY_CONNECTORS.test(text)) return text + text.slice(-1);
  let isFirst = true;
  return replaced(text, AFTER_CONNECTORS, (match) => {
    const characters = charactersOf(match);
    const initial = toUpper(characters.pop() ?? '');
    const kept = isFirst ? characters.join('') : '';
    isFirst = false;
    return kept + initial;
  });
}

/** A letter that is neither a capital nor a Chinese character. */
const SMALL = String.raw`[^\P{L}\p{Lu}\u3400-\u4d85\u4e00-\u9fcc\u{20000}-\u{2b81d}]`;

/** In `HTTPServer`, the last capital of the run starts the next word. */
const WORD = new RegExp(
  [
    `(?<connector>[${CONNECTOR}]+)`,
    String.raw`(?<punctuation>\p{P}+)`,
    String.raw`(?<capital>\p{Lu}${SMALL}+|\p{Lu}+(?!${SMALL}))`,
    `(?<small>${SMALL}+)`,
    String.raw`(?<number>\p{N}+)`,
    String.raw`(?<other>(?:(?!${SMALL})[^${CONNECTOR}\p{P}\p{N}\p{Lu}])+)`,
  ].join('|'),
  'gu',
);

function joinWords(text: string, connector: string): string {
  if (withReplacementCharacters(text).includes('\ufffd')) {
    cannotPreview('the words of text that is not valid UTF-8 cannot be previewed');
  }
  spend(4 * text.length);
  const words = Array.from(text.matchAll(WORD), ({ 0: word, groups = {} }) => ({
    word,
    kind: Object.keys(groups).find((kind) => groups[kind]),
  }));
  let result = '';
  let afterWord = false;
  let afterNumber = false;
  for (const [index, { word, kind }] of words.entries()) {
    const isWord = kind !== 'connector' && kind !== 'punctuation';
    // Digits join the small letters after them (`http_2xx`), or else the word before (`http2`).
    const continues: boolean = afterNumber && (kind === 'small' || kind === 'number');
    const isSuffix = kind === 'number' && words[index + 1]?.kind !== 'small';
    if (afterWord && isWord && !continues && !isSuffix) result += connector;
    if (kind === 'connector') result += connector.repeat(word.length);
    else result += kind === 'capital' ? word.replace(/\p{Lu}/gu, toLower) : word;
    afterWord = isWord;
    afterNumber = continues || kind === 'number';
  }
  return result;
}
