import { isUtf8 } from 'node:buffer';
import { readFileSync, statSync } from 'node:fs';
import { basename } from 'node:path';
import { KalypsoError } from '../../base/errors.js';
import type { Source } from '../layer.js';
import { readKeyValue } from './key-value.js';
import { parseYaml, unreadable } from './yaml-document.js';
import { readYamlSettings } from './yaml-settings.js';

const MAX_BYTES = 1024 * 1024;
const BYTE_ORDER_MARK = '\uFEFF';

export interface TextFile {
  /** With `\n` line endings and no byte-order mark. */
  readonly text: string;
  /** Gives new text the line endings and byte-order mark that the file had. */
  readonly restyle: (text: string) => string;
}

export function formatOf(path: string, label: string): 'yaml' | 'json' | 'key-value' {
  const name = basename(path);
  if (/\.ya?ml$/i.test(name)) return 'yaml';
  if (/\.json$/i.test(name)) return 'json';
  if (/\.(env|conf)$|^\.env\./i.test(name)) return 'key-value';
  throw new KalypsoError(
    unreadable(
      `${label}: The name does not say which format the file has.`,
      'Give a file that ends in .yaml, .yml, .json, or for KEY=value lines .env or .conf.',
    ),
  );
}

/** `label` is how messages name the file. */
export function readConfigFile(path: string, label: string): Source {
  const { text } = readTextFile(path, label);
  return formatOf(path, label) === 'key-value'
    ? readKeyValue(text, label)
    : readYamlSettings(parseYaml(text, label));
}

export function readTextFile(path: string, label: string): TextFile {
  const raw = decode(readBytes(path, label), label);
  const mark = raw.startsWith(BYTE_ORDER_MARK) ? BYTE_ORDER_MARK : '';
  const lineEnding = /\r?\n/.exec(raw)?.[0] ?? '\n';
  return {
    text: raw.slice(mark.length).replace(/\r\n?/g, '\n'),
    restyle: (text) => mark + text.replaceAll('\n', lineEnding),
  };
}

function readBytes(path: string, label: string): Buffer {
  let reason: string;
  try {
    const stats = statSync(path);
    if (stats.isFile() && stats.size <= MAX_BYTES) return readFileSync(path);
    reason = stats.isFile() ? 'It is over 1 MB, too large for a configuration' : 'It is not a file';
  } catch (error) {
    const { code = 'unknown error' } = error as NodeJS.ErrnoException;
    reason = code === 'ENOENT' ? 'There is no such file' : `It cannot be read (${code})`;
  }
  throw new KalypsoError(
    unreadable(
      `${label}: ${reason}.`,
      'Check the path, or write a new file with the init command.',
    ),
  );
}

function decode(bytes: Buffer, label: string): string {
  if (isUtf8(bytes) && !bytes.includes(0)) return bytes.toString();
  throw new KalypsoError(
    unreadable(
      `${label}: It is not UTF-8 text; it may have been saved as UTF-16 or in a Windows code page.`,
      'Save it as UTF-8.',
    ),
  );
}
