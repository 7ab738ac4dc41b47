import { Environment } from '@marcbachmann/cel-js';

/** With the options that Flux gives cel-go. */
const environment = new Environment({ unlistedVariablesAreDyn: true, enableOptionalTypes: true });

/** Flux hands whole numbers to CEL as integers, which this library takes only as BigInt. */
const withIntegers = (variables: object) =>
  JSON.parse(JSON.stringify(variables), (_, value) =>
    Number.isInteger(value) ? BigInt(value) : value,
  );

/** Throws if the expression cannot be parsed. The function throws if it gives no boolean. */
export function predicate(expression: string): (variables: object) => boolean {
  const program = environment.parse(expression);
  return (variables) => {
    let result: unknown;
    try {
      result = program(withIntegers(variables));
    } catch (error) {
      const [why] = (error as Error).message.split('\n');
      const message = `failed to evaluate the CEL expression '${expression}': ${why}`;
      throw new Error(message, { cause: error });
    }
    if (typeof result === 'boolean') return result;
    throw new Error(`failed to evaluate CEL expression as boolean: '${expression}'`);
  };
}
