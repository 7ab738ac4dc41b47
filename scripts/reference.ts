/** What is generated from the configuration schema and the reference tables. */
import { z } from 'zod';
import { configSchema, derivedDefaults, SECTIONS, SETTING_PATHS } from '../lib/config/schema.js';
import { environmentEntry } from '../lib/config/environments.js';
import { defaultOf, referenceTables } from '../lib/fleet/manual/reference.js';

type JsonSchema = z.core.JSONSchema.BaseSchema;

const GENERATED = /<!-- generated: (\w+) -->[^]*?<!-- end -->/g;

/** For editors. It describes the plain spelling of each value; the loader accepts more. */
export function jsonSchema(): JsonSchema {
  const schema = z.toJSONSchema(configSchema, { io: 'input', target: 'draft-7' });
  const properties = schema.properties as Record<string, JsonSchema>;
  // Names that the schema requires have defaults derived from `name`, and a section may be empty.
  delete schema.required;
  for (const section of Object.keys(SECTIONS)) {
    Object.assign(properties[section]!, { required: undefined, type: ['object', 'null'] });
  }
  const entry = z.toJSONSchema(environmentEntry, { io: 'input', target: 'draft-7' });
  delete entry.$schema;
  Object.assign(properties.environments!, {
    type: ['array', 'string'],
    items: { anyOf: [{ type: 'string' }, entry] },
    default: defaultOf('environments'),
  });
  for (const path of SETTING_PATHS.filter((each) => !(each in derivedDefaults('')))) {
    const [key = path, child] = path.split('.');
    const property = child ? properties[key]!.properties![child] : properties[key];
    Object.assign(property!, { default: defaultOf(path) });
  }
  properties.$schema = { type: 'string' };
  return { title: 'Kalypso installation', ...schema };
}

/** The pages that hold generated tables. */
export const PAGES = ['docs/commands.md', 'docs/configuration.md', 'docs/troubleshooting.md'];

/** The page, with each of its generated tables written anew. */
export function withTables(page: string): string {
  const tables: Record<string, string> = referenceTables();
  return page.replace(
    GENERATED,
    (_all, name: string) => `<!-- generated: ${name} -->\n\n${tables[name]}\n\n<!-- end -->`,
  );
}
