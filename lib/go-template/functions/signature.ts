import type { GoMap, Value } from '../values.js';
import type { Version } from '../version.js';

/** The Go types that functions take, and what an argument of each is here. */
interface Arguments {
  any: Value;
  string: string;
  bool: boolean;
  int: bigint;
  uint32: bigint;
  float64: number;
  'map[string]interface {}': GoMap;
  '*semver.Version': Version | null;
}

export type Parameter = keyof Arguments;

export const DICT = 'map[string]interface {}';

type ArgumentsOf<P extends readonly Parameter[]> = { [I in keyof P]: Arguments[P[I]] };

export interface GoFunction {
  readonly parameters: readonly Parameter[];
  /** The type of any further arguments. */
  readonly rest?: Parameter;
  /** Gets arguments that were checked against the parameters. */
  readonly call: (args: Value[]) => Value;
}

export type Functions = Readonly<Record<string, GoFunction>>;

export const fn = <const P extends readonly Parameter[]>(
  parameters: P,
  body: (...args: ArgumentsOf<P>) => Value,
): GoFunction => ({ parameters, call: (args) => body(...(args as never)) });

/** `body` gets the further arguments as one array, because there can be too many to spread. */
export const variadic = <const P extends readonly Parameter[], R extends Parameter>(
  parameters: P,
  rest: R,
  body: (...args: [...ArgumentsOf<P>, Arguments[R][]]) => Value,
): GoFunction => ({
  parameters,
  rest,
  call: (args) =>
    body(...([...args.slice(0, parameters.length), args.slice(parameters.length)] as never)),
});
