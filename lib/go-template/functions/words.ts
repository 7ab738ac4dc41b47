/** Sprig's functions that shorten and wrap text. They too work on bytes. */
import { fromBinary, toBinary } from '../go/bytes.js';
import { joined, replaced, spend } from '../limits.js';
import { fn, type Functions } from './signature.js';

const ELLIPSIS = '...';

export const WORDS: Functions = {
  abbrev: fn(['int', 'string'], (width, text) => abbreviate(text, 0, Number(width))),
  abbrevboth: fn(['int', 'int', 'string'], (offset, width, text) =>
    offset > 0 && width < 7 ? text : abbreviate(text, Number(offset), Number(width)),
  ),
  // These two take each byte for a character, and so garble anything but ASCII.
  initials: fn(['string'], (text) =>
    replaced(toBinary(text), /\p{White_Space}+|\P{White_Space}+/gu, (run) =>
      run.charAt(0).replace(/\p{White_Space}/u, ''),
    ),
  ),
  nospace: fn(['string'], (text) => {
    const binary = toBinary(text);
    const kept = replaced(binary, /\p{White_Space}+/gu, () => '');
    return kept === binary ? text : kept;
  }),
  wrap: fn(['int', 'string'], (width, text) => joined(lines(text, width, false), '\n')),
  wrapWith: fn(['int', 'string', 'string'], (width, separator, text) =>
    joined(lines(text, width, true), separator || '\n'),
  ),
};

/** Keeps `width` bytes, dots included, and among them the byte at `offset` if it can. */
function abbreviate(text: string, offset: number, width: number): string {
  const binary = toBinary(text);
  const room = width - ELLIPSIS.length;
  if (room < 1 || binary.length <= width) return text;
  const start = Math.min(offset, binary.length - room);
  if (start <= 4) return fromBinary(binary.slice(0, room)) + ELLIPSIS;
  return ELLIPSIS + abbreviate(fromBinary(binary.slice(start)), 0, room);
}

function lines(text: string, requested: bigint, cutsLongWords: boolean): string[] {
  const binary = toBinary(text);
  const width = Math.max(1, Number(requested));
  const result: string[] = [];
  let start = 0;
  while (binary.length - start > width) {
    spend(1 + (width >> 6));
    const limit = start + width;
    const lastSpace = binary.slice(start, limit + 1).lastIndexOf(' ');
    if (binary[start] === ' ') start++;
    else if (lastSpace < 0 && cutsLongWords) result.push(binary.slice(start, (start = limit)));
    else {
      const end = lastSpace < 0 ? binary.indexOf(' ', limit) : start + lastSpace;
      if (end < 0) break;
      result.push(binary.slice(start, end));
      start = end + 1;
    }
  }
  return [...result, binary.slice(start)].map(fromBinary);
}
