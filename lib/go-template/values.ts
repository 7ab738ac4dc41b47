/**
 * A Go value. Templates behave differently for each Go type, so the types are kept apart:
 *
 * | Go             | Here                                                        |
 * | -------------- | ----------------------------------------------------------- |
 * | `nil`          | `null`                                                      |
 * | `bool`         | `boolean`                                                   |
 * | `string`       | `string`, with a lone surrogate for each byte outside UTF-8 |
 * | `int`          | `bigint`; above the range of `int` it is a `uint64`         |
 * | `float64`      | `number`                                                    |
 * | anything else  | one of the classes below                                    |
 */
export type Value = Scalar | SizedInt | Complex | GoSlice | GoMap | GoStruct;

/** What a map can have as a key. */
export type Scalar = null | boolean | string | bigint | number;

export const MAX_INT = 2n ** 63n - 1n;
export const MIN_INT = -(2n ** 63n);

/** An integer of a type other than `int`. Only functions make these. */
export class SizedInt {
  constructor(
    readonly type: 'int64' | 'uint8',
    readonly value: bigint,
  ) {}
}

/** A constant such as `2i`. */
export class Complex {
  readonly type = 'complex128';

  constructor(
    readonly real: number,
    readonly imaginary: number,
  ) {}
}

export type SliceType = '[]interface {}' | '[]string' | '[]int';

export class GoSlice {
  constructor(
    readonly type: SliceType,
    readonly items: Value[],
    /** A nil slice is empty, but `toJson` writes it as `null`. */
    readonly isNil = false,
  ) {}
}

export type MapType =
  'map[string]interface {}' | 'map[string]string' | 'map[interface {}]interface {}';

export class GoMap {
  constructor(
    readonly type: MapType,
    readonly entries: Map<Scalar, Value>,
    /** A nil map is empty, but `toJson` writes it as `null` and nothing can be set in it. */
    readonly isNil = false,
  ) {}
}

export class GoStruct {
  constructor(
    /** With its package, such as `scheduler.dataType`. */
    readonly type: string,
    /** In the order of their declaration. */
    readonly fields: ReadonlyMap<string, Value>,
  ) {}
}

/** A `[]interface{}`. */
export const list = (items: Value[]): GoSlice => new GoSlice('[]interface {}', items);

/** A `[]string`. */
export const stringList = (items: string[]): GoSlice => new GoSlice('[]string', items);

/** A `map[string]interface{}`, which Sprig calls a dictionary. */
export const dict = (entries: Iterable<readonly [string, Value]> = []): GoMap =>
  new GoMap('map[string]interface {}', new Map(entries));

/** A `map[string]string`. Without entries to copy, it is Go's nil map. */
export const stringMap = (entries?: Iterable<readonly [string, string]>): GoMap =>
  new GoMap('map[string]string', new Map(entries), entries === undefined);

/** A `map[interface{}]interface{}`, which is what go-yaml v2 makes of a mapping. */
export const anyMap = (entries: Iterable<readonly [Scalar, Value]> = []): GoMap =>
  new GoMap('map[interface {}]interface {}', new Map(entries));

/** A struct whose fields are declared in the order given. */
export const struct = (type: string, fields: Readonly<Record<string, Value>>): GoStruct =>
  new GoStruct(type, new Map(Object.entries(fields)));

export const int64 = (value: bigint): SizedInt => new SizedInt('int64', BigInt.asIntN(64, value));

/** The name that Go's `%T` prints. */
export function typeOf(value: Value): string {
  switch (typeof value) {
    case 'string':
      return 'string';
    case 'boolean':
      return 'bool';
    case 'number':
      return 'float64';
    case 'bigint':
      return value > MAX_INT ? 'uint64' : 'int';
    default:
      return value === null ? '<nil>' : value.type;
  }
}

/** The value of an integer of any type, or undefined for anything else. */
export function integerOf(value: Value | undefined): bigint | undefined {
  if (typeof value === 'bigint') return value;
  return value instanceof SizedInt ? value.value : undefined;
}

/** The fields that other packages can see, which are those that start with a capital. */
export const exportedFields = ({ fields }: GoStruct): [string, Value][] =>
  [...fields].filter(([name]) => /^\p{Lu}/u.test(name));
