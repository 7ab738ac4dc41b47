import { type Decoded, decodeBase32, decodeBase64, encodeBase32 } from '../go/base-n.js';
import { fromBytes, toBytes } from '../go/bytes.js';
import { marshalJson } from '../go/json.js';
import { fn, type Functions } from './signature.js';

/** Sprig does not fail on these errors. It returns the message, or nothing. */
export const ENCODINGS: Functions = {
  b64enc: fn(['string'], (text) => toBytes(text).toString('base64')),
  b64dec: fn(['string'], (text) => textOf(decodeBase64(text), 'base64')),
  b32enc: fn(['string'], (text) => encodeBase32(toBytes(text))),
  b32dec: fn(['string'], (text) => textOf(decodeBase32(text), 'base32')),
  toJson: fn(['any'], (value) => marshalJson(value) ?? ''),
  toPrettyJson: fn(['any'], (value) => marshalJson(value, '  ') ?? ''),
};

const textOf = (decoded: Decoded, encoding: string): string =>
  typeof decoded === 'number'
    ? `illegal ${encoding} data at input byte ${decoded}`
    : fromBytes(decoded);
