/** The Master Password algorithm, which fixes the constants and tables here. */
import { createHmac, scryptSync } from 'node:crypto';
import { toBytes } from '../go/bytes.js';
import { LIMITS, spend } from '../limits.js';

const SCOPE = Buffer.from('com.lyndir.masterpassword');
const SCRYPT = { N: 32_768, r: 8, p: 2, maxmem: 64 * 2 ** 20 };

/** Three syllables, with a digit and a symbol after each of them in turn. */
const LONG = ['vvv', 'cvv', 'vcv', 'vvc', 'ccv', 'vcc', 'cvc'].flatMap((endings) =>
  [0, 1, 2].map((marked) =>
    Array.from(endings, (ending, index) => `Cvc${ending}${index === marked ? 'no' : ''}`).join(''),
  ),
);

const PATTERNS = new Map([
  ['maximum', [`ano${'x'.repeat(17)}`, `a${'x'.repeat(17)}no`]],
  ['long', LONG],
  ['medium', ['CvcnoCvc', 'CvcCvcno']],
  ['short', ['Cvcn']],
  ['basic', ['aaanaaan', 'aannaaan', 'aaannaaa']],
  ['pin', ['nnnn']],
]);

const CONSONANTS = 'bcdfghjklmnpqrstvwxyz';
const DIGITS = '0123456789';
const LETTERS = `AEIOUaeiou${CONSONANTS.toUpperCase()}${CONSONANTS}`;

const CLASSES = new Map([
  ['v', 'aeiou'],
  ['c', CONSONANTS],
  ['C', CONSONANTS.toUpperCase()],
  ['a', LETTERS],
  ['n', DIGITS],
  ['o', "@&%?,=[]_:-+*$#!'^~;()/."],
  ['x', `${LETTERS}${DIGITS}!@#$%^&*()`],
]);

function uint32(value: number): Buffer {
  const bytes = Buffer.alloc(4);
  bytes.writeUInt32BE(value);
  return bytes;
}

function scoped(name: string): Buffer {
  const bytes = toBytes(name);
  return Buffer.concat([SCOPE, uint32(bytes.length), bytes]);
}

export function derivePassword(
  counter: bigint,
  type: string,
  password: string,
  user: string,
  site: string,
): string {
  const patterns = PATTERNS.get(type);
  if (!patterns) return `cannot find password template ${type}`;
  // scrypt is slow by design.
  spend(LIMITS.steps / 8);
  const key = scryptSync(toBytes(password), scoped(user), 64, SCRYPT);
  const seed = createHmac('sha256', key)
    .update(scoped(site))
    .update(uint32(Number(counter)))
    .digest();
  const choose = (choices: ArrayLike<string>, index: number): string =>
    choices[seed.readUInt8(index) % choices.length] ?? '';
  return Array.from(choose(patterns, 0), (kind, index) =>
    choose(CLASSES.get(kind) ?? '', index + 1),
  ).join('');
}
