/** Checks merged configuration against the schemas that apply, as the scheduler does before it renders. */
import {
  dict,
  GoMap,
  GoSlice,
  parseGoFloat,
  parseGoInt,
  toPlain,
  type Value,
} from '../../../go-template/index.js';
import { remembered } from '../../../base/collections.js';
import { describePlace, error, type Finding } from '../finding.js';
import { type Manifest, validOfKind } from '../read/manifest.js';
import { describePair, type Pair } from './assignments.js';
import { type Configuration, matcherOver } from './config.js';
import type { Violation } from './json-schema.js';
import { overLimit } from './limits.js';
import type { Located, Target } from './targets.js';

const MOST_LISTED = 3;

export type SchemaCheck = (pair: Pair, values: GoMap) => Finding | undefined;

export async function schemaCheck(
  objects: readonly Manifest[],
  targets: readonly Target[],
  configuration: Configuration,
): Promise<SchemaCheck> {
  const shared = validOfKind(objects, 'ConfigSchema').map(({ labels, spec, placeOf }) => ({
    labels,
    text: spec.schema,
    place: placeOf('spec', 'schema'),
  }));
  // Ajv is slow to load, and most control planes have no schema.
  if (shared.length === 0 && targets.every(({ schemas }) => schemas.length === 0))
    return () => undefined;
  const { compileSchema, SchemaFault } = await import('./json-schema.js');
  const compiled = new Map<string, ReturnType<typeof compileSchema>>();
  const broken = new Map<string, InstanceType<typeof SchemaFault>>();
  const match = matcherOver(shared);

  function check(schema: Located, data: unknown, pair: Pair): Finding | undefined {
    const { text, place } = schema;
    try {
      const known = broken.get(text);
      if (known) throw known;
      const violations = remembered(compiled, text, () => compileSchema(text))(data);
      return violations.length > 0 ? violated(schema, violations, pair, configuration) : undefined;
    } catch (cause) {
      if (!(cause instanceof SchemaFault)) throw cause;
      broken.set(text, cause);
      if (cause.kind === 'limit')
        return overLimit(
          place,
          `this schema is refused because ${cause.message}`,
          'Simplify the schema.',
        );
      if (cause.kind === 'external') {
        const message =
          'This schema refers to a file or URL. The scheduler would open it, and a preview never does.';
        return error(
          'config-schema-ref',
          place,
          message,
          'Copy what it refers to into "definitions".',
        );
      }
      const message = `This schema is not valid, which blocks pull requests: ${cause.message}`;
      return error(
        'config-schema',
        place,
        message,
        'Write it as a JSON Schema of draft 4, 6 or 7.',
      );
    }
  }

  return (pair, values) => {
    const schemas = [...match(pair), ...pair.target.schemas];
    const [first] = schemas;
    if (!first) return undefined;
    const entries = [...values.entries].map(
      ([key, value]) => [String(key), asNumber(value)] as const,
    );
    const [key] = entries.find(([, value]) => !fitsJson(value)) ?? [];
    if (key !== undefined) {
      const message = 'holds an infinity, a NaN or a null key, which JSON cannot';
      return violated(first, [{ path: [key], message }], pair, configuration);
    }
    const data = toPlain(dict(entries));
    for (const schema of schemas) {
      const finding = check(schema, data, pair);
      if (finding) return finding;
    }
    return undefined;
  };
}

/** For validation only, the scheduler reads top-level text as a number where Go can. */
function asNumber(value: Value): Value {
  return typeof value === 'string'
    ? (parseGoInt(value, 10) ?? parseGoFloat(value) ?? value)
    : value;
}

function fitsJson(value: Value): boolean {
  if (value instanceof GoSlice) return value.items.every(fitsJson);
  if (value instanceof GoMap)
    return !value.entries.has(null) && [...value.entries.values()].every(fitsJson);
  return typeof value !== 'number' || Number.isFinite(value);
}

/** Points at the value that is at fault, or at the schema where a value is missing. */
function violated(
  schema: Located,
  violations: readonly Violation[],
  pair: Pair,
  configuration: Configuration,
): Finding {
  const [{ path: [key], message: problem } = { path: [], message: '' }] = violations;
  const setting = configuration.settingsFor(pair).findLast((one) => one.key === key);
  const listed = violations
    .slice(0, MOST_LISTED)
    .map(({ path, message }) => `${path.join('.') || 'it'} ${message}`);
  const isCoerced = setting && /^must be (string|boolean)/.test(problem);
  return error(
    'config-invalid',
    setting?.configMap.placeOf('data', setting.field) ?? schema.place,
    `The configuration of ${describePair(pair)} fails the schema at ${describePlace(schema.place)}, which blocks pull requests: ${listed.join('; ')}.`,
    isCoerced
      ? 'Correct the value or the schema. A schema sees a top-level value as a number if it looks like one, and never as a boolean.'
      : 'Correct the value or the schema, or add what is missing to a ConfigMap that reaches this target.',
  );
}
