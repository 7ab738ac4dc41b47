/** The files in `seen-in-go` hold what the scheduler's own templater made of each input. */
import { readFileSync } from 'node:fs';
import { describe, expect, test } from '@jest/globals';
import { list, parseTemplate, parseYaml, render } from '../../../lib/go-template/index.js';
import { outcome } from './support.js';

const seen = (name: string) =>
  JSON.parse(readFileSync(new URL(`seen-in-go/${name}.json`, import.meta.url), 'utf8'));

const config = seen('config');

describe.each(['language', 'printing', 'functions', 'to-yaml'])('%s', (name) => {
  const { renders, parse, execute } = seen(name);

  for (const [template, output] of renders) {
    test(JSON.stringify(template), () => expect(outcome(template, config)).toBe(output));
  }

  for (const [kind, templates] of Object.entries({ parse, execute })) {
    for (const template of templates) {
      test(`${JSON.stringify(template)} does not ${kind}`, () =>
        expect(outcome(template, config)).toMatchObject({ kind, line: 1 }));
    }
  }
});

describe('go-yaml v2', () => {
  const { reads, rejects } = seen('yaml');
  const withTypes = parseTemplate('{{ printf "%#v" (first .) }}');

  test.each<[string, string]>(reads)('reads %j', (text, value) => {
    expect(render(withTypes, list([parseYaml(text)!]))).toBe(value);
  });

  test.each<string>(rejects)('rejects %j', (text) => {
    expect(parseYaml(text)).toBeUndefined();
  });
});
