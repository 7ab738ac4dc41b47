import { expect, test } from '@jest/globals';
import { LIMITS, parseTemplate, parseYaml, render } from '../../../lib/go-template/index.js';
import { attempt, outcome, rendered } from './support.js';

const refusal = (reason: RegExp) => ({ kind: 'limit', message: expect.stringMatching(reason) });

// On a busy machine the clock can run out before the steps do.
const WORK = /takes more than/;
const CYCLE = '{{ $d := dict }}{{ $_ := set $d "self" $d }}';
const DOUBLED = '{{ $l := list 1 }}{{ range 60 }}{{ $l = list $l $l }}{{ end }}';

test.each<[string, string, RegExp]>([
  ['a long range', '{{ range 9000000000 }}{{ end }}', WORK],
  ['a long list', '{{ until 9000000000 }}', WORK],
  ['a long string', '{{ repeat 9000000000 "a" }}', /longer than/],
  ['a wide indentation', '{{ indent 1000000 (repeat 1000 "\\n") }}', /longer than/],
  [
    'a string that doubles',
    '{{ $s := "a" }}{{ range 60 }}{{ $s = cat $s $s }}{{ end }}',
    /longer than/,
  ],
  ['a long output', '{{ range 100 }}{{ repeat 100000 "a" }}{{ end }}', /longer than/],
  ['a long template', 'a'.repeat(LIMITS.characters + 1), /longer than/],
  ['a template that calls itself', '{{ block "a" 1 }}{{ template "a" }}{{ end }}', /nested/],
  ['deep parentheses', `{{ ${'('.repeat(50_000)}`, /nested/],
  ['deep blocks', '{{ if 1 }}'.repeat(50_000), /nested/],
  ...['print', 'toYaml', 'toJson', 'hash', 'deepCopy', 'merge $d'].map(
    (call): [string, string, RegExp] => [
      `${call} of a cycle`,
      `${CYCLE}{{ ${call} $d }}`,
      /nested/,
    ],
  ),
  ['a list that doubles', `${DOUBLED}{{ toPrettyJson $l }}`, /longer than/],
  ['a slow search', '{{ contains (printf "%1000s%100000s" "a" "") (repeat 1000000 " ") }}', WORK],
  ['a slow expression', '{{ regexMatch "(a?){900}b" (repeat 100000 "a") }}', WORK],
  ['a long expression', '{{ regexMatch (repeat 5000 "a") "a" }}', /regular expression is longer/],
])('%s is refused', (_, template, reason) => {
  expect(outcome(template)).toMatchObject(refusal(reason));
});

test('a value that renders to itself is refused, with its text', () => {
  expect(outcome('{{ .ConfigData.A }}', { A: '{{ .ConfigData.A }}' })).toMatchObject({
    ...refusal(/after 20 passes/),
    excerpt: '{{ .ConfigData.A }}',
  });
});

test('an expression that makes other engines backtrack is answered', () => {
  expect(rendered('{{ regexMatch "^(a+)+$" (print (repeat 5000 "a") "b") }}')).toBe('false');
});

test('a large but ordinary template stays within the limits', () => {
  const output = rendered('{{ range 5000 }}{{ toYaml (dict "port" .) | nindent 2 }}{{ end }}');
  expect(output.split('\n')).toHaveLength(5001);
});

test('renderings that share a budget stop when it is spent', () => {
  const template = parseTemplate('{{ range 400 }}{{ end }}done');
  const budget = { steps: 1000 };
  const results = [1, 2, 3].map(() => attempt(() => render(template, null, { budget })));
  expect(results).toMatchObject(['done', 'done', refusal(/budget/)]);
  expect(render(template, null)).toBe('done');
});

test('an alias bomb is not YAML, as in go-yaml', () => {
  const levels = Array.from({ length: 20 }, (_, n) => `- &a${n + 1} [${Array(9).fill(`*a${n}`)}]`);
  expect(parseYaml(['- &a0 x', ...levels].join('\n'))).toBeUndefined();
});

test.each([
  ['flow', '['.repeat(1000) + ']'.repeat(1000)],
  ['block', `${'- '.repeat(5000)}a`],
])('YAML with deep %s nesting is refused', (_, text) => {
  expect(attempt(() => parseYaml(text))).toMatchObject(refusal(/nested/));
});
