/** Validates as gojsonschema 1.2 does, except that a `$ref` never leaves the schema. */
import { createContext, Script } from 'node:vm';
import { Ajv, type ErrorObject, MissingRefError, type Options } from 'ajv';
import draft04 from 'ajv-draft-04';
import formats, { type FormatName } from 'ajv-formats';
import { RE2JS } from 're2js';
import { isRecord } from '../read/documents.js';
import { LIMITS, MIB } from './limits.js';

const FORMATS: FormatName[] = [
  ...(['date', 'time', 'date-time', 'hostname', 'email', 'ipv4', 'ipv6', 'uuid'] as const),
  ...(['uri', 'uri-reference', 'uri-template', 'json-pointer', 'relative-json-pointer'] as const),
];
const COUNTER = 'x-count-reference';
const DRAFT = /^http:\/\/json-schema\.org\/draft-0([467])\/schema#?$/;
/** What Ajv acts on although the draft lacks it. A schema that names no draft gets all three. */
const NOT_IN_DRAFT: Readonly<Record<string, readonly string[]>> = {
  4: ['const', 'contains', 'propertyNames', 'if', 'then', 'else'],
  6: ['id', 'if', 'then', 'else'],
};

export interface Violation {
  /** The keys that lead to the value at fault. Empty for the whole configuration. */
  readonly path: readonly string[];
  readonly message: string;
}

export class SchemaFault extends Error {
  constructor(
    readonly kind: 'invalid' | 'external' | 'limit',
    message: string,
  ) {
    super(message);
  }
}

/** Go's expressions, which run in linear time. Ajv tells two of them apart by their text. */
const regExp = Object.assign(
  (pattern: string) => {
    const compiled = RE2JS.compile(pattern);
    return { test: (text: string) => compiled.matcher(text).find(), toString: () => pattern };
  },
  { code: 're2' },
);

const OPTIONS: Options = {
  strict: false,
  logger: false,
  allErrors: true,
  ownProperties: true,
  inlineRefs: false,
  multipleOfPrecision: 9,
  validateSchema: false,
  code: { regExp },
};

/** Both this and the function that it returns throw a SchemaFault. */
export function compileSchema(text: string): (data: unknown) => Violation[] {
  if (text.length > LIMITS.schemaCharacters)
    throw new SchemaFault('limit', `it is over ${LIMITS.schemaCharacters / MIB} MiB`);
  let references = 0;
  const count = (): boolean => {
    if (++references <= LIMITS.schemaReferences) return true;
    throw new SchemaFault('limit', `it follows $ref over ${LIMITS.schemaReferences} times`);
  };
  const validate = bounded(() => {
    const schema = JSON.parse(text, adapt) as Record<string, unknown> | boolean;
    const draft = DRAFT.exec(isRecord(schema) ? String(schema.$schema) : '')?.[1] ?? '';
    const ajv = draft === '4' ? new draft04.default(OPTIONS) : new Ajv(OPTIONS);
    for (const keyword of NOT_IN_DRAFT[draft] ?? ['id']) ajv.removeKeyword(keyword);
    formats.default(ajv, { formats: FORMATS });
    ajv.addKeyword({ keyword: COUNTER, validate: count, errors: false });
    return ajv.compile(draft || !isRecord(schema) ? schema : withNumericBounds(schema));
  });
  return (data) => {
    references = 0;
    return bounded(() => (validate(data) ? [] : (validate.errors ?? []).map(violationOf)));
  };
}

/** Drops Ajv's own extensions, and the keywords beside a `$ref`, which these drafts ignore. */
function adapt(key: string, value: unknown): unknown {
  if ((key === 'nullable' || key === '$async') && typeof value === 'boolean') return undefined;
  if (!isRecord(value) || typeof value.$ref !== 'string') return value;
  const { $ref, $schema, $id, definitions, $defs } = value;
  return { $schema, $id, definitions, $defs, allOf: [{ [COUNTER]: true }, { $ref }] };
}

/** Without a draft, `exclusiveMinimum` may also be draft 4's flag on `minimum`. */
function withNumericBounds(schema: Record<string, unknown>): Record<string, unknown> {
  return JSON.parse(JSON.stringify(schema), (_key, value: unknown) => {
    if (!isRecord(value)) return value;
    for (const [flag, bound] of [
      ['exclusiveMinimum', 'minimum'],
      ['exclusiveMaximum', 'maximum'],
    ] as const) {
      if (typeof value[flag] === 'boolean') value[flag] = value[flag] ? value[bound] : undefined;
    }
    return value;
  }) as Record<string, unknown>;
}

const call = new Script('work()');
const context = createContext({});

/** Only `vm` can stop a function that never yields. It serves as a timer here, and isolates nothing. */
function bounded<T>(work: () => T): T {
  try {
    context.work = work;
    return call.runInContext(context, { timeout: LIMITS.schemaMs }) as T;
  } catch (cause) {
    if (cause instanceof SchemaFault) throw cause;
    const { code, name, message } = cause as NodeJS.ErrnoException;
    if (code === 'ERR_SCRIPT_EXECUTION_TIMEOUT')
      throw new SchemaFault('limit', `it takes over ${LIMITS.schemaMs / 1000} s`);
    if (name === 'RangeError')
      throw new SchemaFault('limit', 'it nests or refers to itself without end');
    const isExternal = cause instanceof MissingRefError && cause.missingSchema !== '';
    throw new SchemaFault(isExternal ? 'external' : 'invalid', message);
  }
}

function violationOf({ instancePath, message = 'is not valid', params }: ErrorObject): Violation {
  const path = instancePath.split('/').slice(1);
  const extra = params.additionalProperty as string | undefined;
  return extra ? { path: [...path, extra], message: 'is not allowed' } : { path, message };
}
