import { readFileSync } from 'node:fs';
import { describe, expect, test } from '@jest/globals';
import { SETTING_PATHS, SETTING_SCHEMAS } from '../../lib/config/schema.js';
import { ERRORS } from '../../lib/base/codes.js';
import { jsonSchema, PAGES, withTables } from '../../scripts/reference.js';

const read = (path: string) => readFileSync(new URL(`../../${path}`, import.meta.url), 'utf8');

describe('after npm run reference', () => {
  test('kalypso.schema.json follows the schema', () => {
    expect(JSON.parse(read('kalypso.schema.json'))).toEqual(jsonSchema());
  });

  test.each(PAGES)('%s follows the code', (file) => {
    const unaligned = (page: string) => page.replace(/-{3,}/g, '---').replace(/ +/g, ' ');
    const page = read(file);
    expect(page).toMatch('<!-- generated:');
    expect(unaligned(page)).toBe(unaligned(withTables(page)));
  });

  test('docs/troubleshooting.md has every error code, with its exit code', () => {
    const rows = read('docs/troubleshooting.md').matchAll(/^\| `(\w+)` +\| (\d+) /gm);
    expect(Object.fromEntries([...rows].map(([, code, exit]) => [code, Number(exit)]))).toEqual(
      Object.fromEntries(Object.entries(ERRORS).map(([code, { exit }]) => [code, exit])),
    );
  });
});

test('every setting is described', () => {
  expect(SETTING_PATHS.filter((path) => !SETTING_SCHEMAS[path].description)).toEqual([]);
});
