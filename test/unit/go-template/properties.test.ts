import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { parse } from 'yaml';
import {
  anyMap,
  compareStrings,
  dict,
  FUNCTIONS,
  list,
  parseTemplate,
  parseYaml,
  render,
  TemplateError,
  toBytes,
  toPlain,
  toYaml,
  type Value,
} from '../../../lib/go-template/index.js';
import { generateConfig, generateTemplate } from './generate.js';
import { attempt, outcome, rendered } from './support.js';

const holds = (property: fc.IProperty<any>, numRuns = 200) =>
  fc.assert(property, { seed: 12, numRuns });

const soup = (pieces: string[], maxLength: number) =>
  fc.array(fc.constantFrom(...pieces), { maxLength }).map((chosen) => chosen.join(''));

/** Without `{`, which would be rendered again. */
const text = fc.oneof(fc.string(), fc.string({ unit: 'binary' })).filter((it) => !it.includes('{'));

const run = (template: string, value: Value) => render(parseTemplate(template), value);

test('text without an action is copied', () => {
  holds(fc.property(text, (plain) => void expect(rendered(plain)).toBe(plain)));
});

test('a quoted string is a literal of itself', () => {
  holds(fc.property(text, (it) => void expect(run('{{ "{{" }} {{ quote . }} }}', it)).toBe(it)));
});

test('bytes survive both encodings, and being cut and joined', () => {
  const template = parseTemplate(
    '{{ $s := b64dec . | b32enc | b32dec }}{{ $n := int (div (len $s) 2) }}' +
      '{{ print (trunc $n $s) (substr $n -1 $s) | b64enc }}',
  );
  const bytes = fc.oneof(fc.uint8Array(), text.map(toBytes));
  holds(
    fc.property(bytes, (it) => {
      const encoded = Buffer.from(it).toString('base64');
      expect(render(template, encoded)).toBe(encoded);
    }),
  );
});

test('strings are ordered by their bytes', () => {
  holds(
    fc.property(text, text, (a, b) => {
      expect(compareStrings(a, b)).toBe(Buffer.compare(Buffer.from(a), Buffer.from(b)));
    }),
  );
});

test('a float reads back from each format that keeps its digits', () => {
  const format = fc.constantFrom('%v', '%.16e', '%.17g', '%x');
  holds(
    fc.property(fc.double({ noNaN: true }), format, (number, verb) => {
      expect(run(`{{ eq . (float64 (printf "${verb}" .)) }}`, number)).toBe('true');
    }),
  );
});

test('go-yaml v2 reads back what v3 writes', () => {
  // v3 itself writes a block wrongly if it starts with white space.
  const string = fc
    .oneof(fc.string(), soup([...'a1.:-# \n\t"é🙂', 'no'], 6))
    .filter((it) => it !== '<<' && !(it.includes('\n') && /^\s/.test(it)));
  const { value } = fc.letrec<{ value: Value }>((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      fc.oneof(string, fc.boolean(), fc.constant(null), fc.bigInt(-(2n ** 63n), 2n ** 64n - 1n)),
      fc.array(tie('value'), { maxLength: 3 }).map(list),
      fc.array(fc.tuple(string, tie('value')), { maxLength: 3 }).map(anyMap),
    ),
  }));
  holds(fc.property(value, (it) => void expect(parseYaml(`${toYaml(it)}\n`)).toEqual(it)));
});

test('toJson writes JSON of the same data', () => {
  holds(
    fc.property(fc.array(fc.tuple(text, fc.oneof(text, fc.integer()))), (entries) => {
      const value = dict(entries);
      expect(JSON.parse(run('{{ toJson . }}', value))).toEqual(toPlain(value));
    }),
  );
});

test('any jumble of tokens renders, or fails with a line', () => {
  const pieces =
    '{{ }} {{- -}} ( ) | := , $ $x . .A "a" " 1 - /* */ if else end range define len'.split(' ');
  holds(
    fc.property(soup([...pieces, ' ', ' ', '\n'], 10), (inside) => {
      const result = outcome(`{{${inside}}}`);
      if (!(result instanceof TemplateError)) expect(result).not.toContain('{{');
      else expect(inside.split('\n')[result.line! - 1]).toBeDefined();
    }),
    1000,
  );
});

test('no function throws anything but a TemplateError, whatever it is given', () => {
  const operand = fc.constantFrom(
    ...'nil 0 -1 3 1.5 1i true "" "a" "\\xff" list dict . .Labels'.split(' '),
    '(until 2)',
  );
  holds(
    fc.property(
      fc.constantFrom(...FUNCTIONS.keys()),
      fc.array(operand, { maxLength: 3 }),
      (name, operands) => {
        const result = outcome(`{{ ${name} ${operands.join(' ')} }}`);
        expect(result instanceof TemplateError ? result.kind : 'text').toMatch(
          /text|execute|unpreviewable/,
        );
      },
    ),
    2000,
  );
});

test('any jumble of YAML is read or rejected', () => {
  holds(
    fc.property(soup([...':-?[]{},#"\'|>a \n\t!', ': ', '- ', '&a', '*a', '<<'], 10), (yaml) => {
      expect(attempt(() => parseYaml(yaml))).not.toBeInstanceOf(TemplateError);
    }),
    1000,
  );
});

const SEEDS = Array.from({ length: 200 }, (_, seed) => seed);

test('generated templates render to YAML, unless they hold a mistake', () => {
  for (const seed of SEEDS.slice(0, 60)) {
    const config = generateConfig(seed);
    expect(parse(rendered(generateTemplate(seed), config))).toMatchObject({ kind: 'Generated' });
    expect(outcome(generateTemplate(seed, { mistakes: 1 }), config)).toBeInstanceOf(TemplateError);
  }
});

test('generated templates use every keyword, and every function that can succeed', () => {
  const texts = SEEDS.map((seed) => generateTemplate(seed));
  const called = new Set(texts.flatMap((it) => parseTemplate(it).calls.map(({ name }) => name)));
  const unused = [...FUNCTIONS].filter(
    ([name, support]) => support === 'exact' && !called.has(name),
  );
  expect(unused.map(([name]) => name)).toEqual(['call', 'fail']);
  for (const keyword of ['else if', 'else with', 'range', 'break', 'continue', 'define', 'block']) {
    expect(texts.join('')).toMatch(new RegExp(`{{-? ${keyword}\\b`));
  }
});
