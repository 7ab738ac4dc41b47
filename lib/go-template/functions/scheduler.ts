/** The four functions that the scheduler adds. */
import { hashStructure } from '../go/hash.js';
import { trim, trimSpace } from '../go/unicode.js';
import { GoMap, type Scalar, typeOf, type Value } from '../values.js';
import { writeYaml } from '../yaml/write.js';
import { DICT, fn, type Functions } from './signature.js';

export const SCHEDULER_HELPERS: Functions = {
  toYaml: fn(['any'], yamlOf),
  stringify: fn(['any'], (value) =>
    yamlOf(value instanceof GoMap && value.type === DICT ? withTextValues(value) : value),
  ),
  hash: fn(['any'], (value) => String(hashStructure(value) ?? '')),
  unquote: fn(['any'], (value) =>
    typeof value === 'string' ? strip(strip(trimSpace(value), '"'), "'") : '',
  ),
};

export function yamlOf(value: Value): string {
  return writeYaml(value).replace(/\n$/, '');
}

const strip = (text: string, mark: string): string => trim(text, (it) => it === mark);

/** A map that comes from configuration has another type, so it stays a map. */
function withTextValues({ entries }: GoMap): GoMap {
  const texts = [...entries].map(([key, value]): [Scalar, Value] => [
    key,
    [DICT, '[]interface {}'].includes(typeOf(value)) ? writeYaml(value) : value,
  ]);
  return new GoMap(DICT, new Map(texts));
}
