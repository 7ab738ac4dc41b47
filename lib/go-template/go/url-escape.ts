import { abridged, fail } from '../errors.js';
import { replaced } from '../limits.js';
import { fromBinary, toBinary } from './bytes.js';
import { hex } from './unicode.js';

/** The bytes that Go's `net/url` escapes in each part of a URL. */
const UNSAFE = {
  query: /[^\w.~-]/g,
  user: /[^\w.~$&+,;=-]/g,
  host: /[^\w.~!$&'()*+,;=:[\]<>"-]/g,
  path: /[^\w.~$&+,/:;=@-]/g,
  fragment: /[^\w.~$&+,/:;=?@!()*-]/g,
};

export const escapeUrl = (text: string, part: keyof typeof UNSAFE): string =>
  replaced(toBinary(text), UNSAFE[part], (byte) =>
    byte === ' ' && part === 'query' ? '+' : `%${hex(byte.charCodeAt(0), 2).toUpperCase()}`,
  );

export function unescapeUrl(text: string): string {
  if (/%(?![\da-f]{2})/i.test(text)) fail(`invalid URL escape in "${abridged(text)}"`);
  const byte = (escape: string): string => String.fromCharCode(parseInt(escape.slice(1), 16));
  return fromBinary(replaced(toBinary(text), /%../g, byte));
}
