/** Go converts nothing when it calls a function: each argument must have its parameter's type. */
import { abridged, fail } from '../errors.js';
import { DICT, type GoFunction, type Parameter } from '../functions/signature.js';
import type { Constant } from '../syntax/nodes.js';
import { GoMap, typeOf, type Value } from '../values.js';

/**
 * Undefined is Go's "no value", which a missing key gives. It differs from a nil that is stored in
 * a map or list: a field of no value is no value again, and a field of nil is an error.
 */
export type Result = Value | undefined;

export function checkCount(name: string, { parameters, rest }: GoFunction, count: number): void {
  if (count === parameters.length || (rest && count > parameters.length)) return;
  const wanted = `${rest ? 'at least ' : ''}${parameters.length}`;
  fail(`wrong number of arguments for ${name}: want ${wanted}, got ${count}`);
}

export function valueArgument(name: string, value: Result, parameter: Parameter): Value {
  if (parameter === 'any') return value ?? null;
  if (value === undefined) {
    if (parameter === DICT) return new GoMap(DICT, new Map(), true);
    if (parameter === '*semver.Version') return null;
    return wrongType(name, parameter, 'no value');
  }
  return typeOf(value) === parameter ? value : wrongType(name, parameter, typeOf(value));
}

export function constantArgument(name: string, constant: Constant, parameter: Parameter): Value {
  const { value, asInteger, asFloat, text } = constant;
  switch (parameter) {
    case 'int':
      return asInteger ?? wrongType(name, parameter, text);
    case 'uint32':
      if (asInteger === undefined || asInteger < 0n) return wrongType(name, parameter, text);
      return BigInt.asUintN(32, asInteger);
    case 'float64':
      return asFloat ?? wrongType(name, parameter, text);
    default:
      return valueArgument(name, value === null ? undefined : constantValue(constant), parameter);
  }
}

export const constantValue = ({ value, text }: Constant): Value =>
  value === undefined ? fail(`${abridged(text)} overflows int`) : value;

function wrongType(name: string, parameter: Parameter, given: string): never {
  fail(`wrong type of argument for ${name}: want ${parameter}, got ${abridged(given)}`);
}
