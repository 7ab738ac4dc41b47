import { createDecipheriv, createHash } from 'node:crypto';
import { fail } from '../errors.js';
import { decodeBase64 } from '../go/base-n.js';
import { fromBytes, toBytes } from '../go/bytes.js';
import { spend } from '../limits.js';
import { derivePassword } from './master-password.js';
import { fn, type Functions, type GoFunction } from './signature.js';

const AES_BLOCK = 16;
const ADLER_MODULUS = 65_521;

const digest = (algorithm: string): GoFunction =>
  fn(['string'], (text) => {
    spend(10);
    return createHash(algorithm).update(toBytes(text)).digest('hex');
  });

export const CRYPTO: Functions = {
  sha1sum: digest('sha1'),
  sha256sum: digest('sha256'),
  adler32sum: fn(['string'], adler32),
  decryptAES: fn(['string', 'string'], (password, text) => text && decrypt(password, text)),
  derivePassword: fn(['uint32', 'string', 'string', 'string', 'string'], derivePassword),
};

function adler32(text: string): string {
  let [low, high] = [1, 0];
  for (const byte of toBytes(text)) {
    low = (low + byte) % ADLER_MODULUS;
    high = (high + low) % ADLER_MODULUS;
  }
  return String(high * 0x10000 + low);
}

function decrypt(password: string, text: string): string {
  spend(20);
  const bytes = decodeBase64(text);
  if (typeof bytes === 'number') fail(`illegal base64 data at input byte ${bytes}`);
  if (bytes.length < 2 * AES_BLOCK || bytes.length % AES_BLOCK)
    fail('the text is not whole blocks');
  const key = Buffer.concat([toBytes(password)], 32);
  const decipher = createDecipheriv('aes-256-cbc', key, bytes.subarray(0, AES_BLOCK));
  // Sprig trusts the last byte to give the length of the padding, and checks no other.
  const plain = decipher.setAutoPadding(false).update(bytes.subarray(AES_BLOCK));
  const length = plain.length - (plain.at(-1) ?? 0);
  return length < 0 ? fail('the padding is wrong') : fromBytes(plain.subarray(0, length));
}
