/** Seeded templates that use the whole language, and the configuration that they read. */
import { CALLS, LEAVES, MISTAKES, type Type } from './expressions.js';
import { Random } from './random.js';

export interface TemplateOptions {
  /**
   * The chance that the template holds a mistake that makes the scheduler fail.
   * @default 0
   */
  mistakes?: number;
  /**
   * Print values as they are. Otherwise they are quoted, so that the output is a YAML document.
   * @default false
   */
  raw?: boolean;
}

/** One manifest of a Template. It needs the configuration that `generateConfig` gives. */
export function generateTemplate(seed: number, options: TemplateOptions = {}) {
  return new TemplateWriter(new Random(seed), options).manifest();
}

/** The `data` of a ConfigMap. Any seed goes with any template, also where several are merged. */
export function generateConfig(seed: number): Record<string, string> {
  const random = new Random(seed);
  const scalar = () => random.pick(SCALARS);
  return {
    GREETING: random.pick(['hello', 'Grüße, Welt', '\'{"a": 1}\'', 'https://example.com/a?b=c']),
    REPLICAS: String(random.below(10)),
    // A value can be a template too.
    OWNER: random.pick(['platform', 'team-{{ .Workload }}', '{{ .Environment }}']),
    PORTS: `[${random.several(1, 3, () => random.below(9000)).join(', ')}]`,
    USERS: random
      .several(1, 3, () => `- name: ${random.pick(['ana', 'bo', 'cy'])}\n  role: ${scalar()}\n`)
      .join(''),
    SETTINGS: `limits:\n  cpu: ${scalar()}\n  memory: ${scalar()}\n${random.pick(KEYS)}: ${scalar()}\n`,
    EXTRA: generateYaml(seed),
  };
}

const KEYS = ['a', 'b', 'a2', 'a10', 'B', 'name', 'x y', '"on"', '"8080"', 'é', 'a.b/c', '_'];
const SCALARS =
  String.raw`web ¦ 42 ¦ -7 ¦ 0x1F ¦ 010 ¦ 1.10 ¦ 1e6 ¦ yes ¦ off ¦ null ¦ ~ ¦ 500m ¦ 1:30
  2024-02-29 ¦ "" ¦ "true" ¦ '1' ¦ 'it''s' ¦ "a: b" ¦ "tab\there" ¦ "two\nlines" ¦ " x" ¦ "#1" ¦ 世界 ¦ 🙂`.split(
    /\s*[¦\n]\s*/,
  );

/** A YAML list or mapping with scalars of every type, in block and flow styles. */
export function generateYaml(seed: number) {
  const random = new Random(seed);
  const flow = (depth: number): string => {
    if (!depth || random.chance(0.6)) return random.pick(SCALARS);
    return random.chance(0.5)
      ? `[${random.several(0, 3, () => flow(depth - 1)).join(', ')}]`
      : `{${random.several(0, 3, () => `${random.pick(KEYS)}: ${flow(depth - 1)}`).join(', ')}}`;
  };
  const block = (depth: number, margin: string): string => {
    const isList = random.chance(0.4);
    const value = () => {
      if (depth && random.chance(0.4)) return `\n${block(depth - 1, `${margin}  `)}`;
      if (random.chance(0.85)) return ` ${flow(2)}${random.chance(0.1) ? ' # note' : ''}\n`;
      return ` ${random.pick(['|', '|-', '>', '|+'])}\n${margin}  first\n${margin}  second: line\n`;
    };
    const item = () => margin + (isList ? '-' : `${random.pick(KEYS)}:`) + value();
    return random.several(1, 4, item).join('');
  };
  return block(2, '');
}

const VALUE_TYPES: Type[] = ['string', 'int', 'int64', 'float', 'bool', 'list', 'dict'];

interface Scope {
  readonly variables: { name: string; type: Type }[];
  /** The type of the dot, or undefined where it is the scheduler's data. */
  readonly dot?: Type;
  readonly inRange: boolean;
}

class TemplateWriter {
  private readonly definitions: string[] = [];
  private names = 0;

  constructor(
    private readonly random: Random,
    private readonly options: TemplateOptions,
  ) {}

  manifest() {
    const body = this.statements({ variables: [], inRange: false }, 2, 6);
    const mistake = this.random.chance(this.options.mistakes ?? 0);
    return [
      ...this.definitions,
      'apiVersion: example.com/v1\nkind: Generated\nmetadata:\n',
      '  name: {{ .DeploymentTargetName }}\n  namespace: {{ .Namespace }}\nitems:',
      body,
      mistake ? `\n  - ${this.random.pick(MISTAKES)}\n` : '\n',
    ].join('');
  }

  private statements(outer: Scope, depth: number, most = 3): string {
    const scope = { ...outer, variables: [...outer.variables] };
    return this.random.several(1, most, () => this.statement(scope, depth)).join('');
  }

  /** Each starts its own line, so that trimming the space before an action keeps the YAML whole. */
  private statement(scope: Scope, depth: number): string {
    const { random } = this;
    const action = (text: string) => `\n  {{- ${text}${random.pick([' ', '', '\n  '])}}}`;
    const inner = (changes: Partial<Scope> = {}) =>
      this.statements({ ...scope, ...changes }, depth - 1);
    const otherwise = () => (random.chance(0.5) ? action('else') + inner() : '') + action('end');
    const value = (type: Type) => this.pipeline(type, scope, 2);
    const type = random.pick(VALUE_TYPES);
    const name = `v${this.names++}`;
    switch (random.below(depth ? 14 : 8)) {
      case 0: {
        const declaration = action(`$${name} := ${value(type)}`);
        scope.variables.push({ name: `$${name}`, type });
        return declaration;
      }
      case 1: {
        const variable = scope.variables.at(-1);
        return variable
          ? action(`${variable.name} = ${value(variable.type)}`)
          : '\n  {{- /* note */}}';
      }
      case 2:
        if (!scope.inRange)
          return `\n  - {{ "{{ .ClusterType | upper }}" -}}  \n  -{{- " again" }}`;
        return (
          action(`if ${value('bool')}`) + action(random.pick(['break', 'continue'])) + action('end')
        );
      case 8:
        return (
          action(`if ${value('any')}`) +
          inner() +
          action(`else if ${value('bool')}`) +
          inner() +
          otherwise()
        );
      case 9: {
        const second = action(`else with ${value('string')}`) + inner({ dot: 'string' });
        return action(`with ${value(type)}`) + inner({ dot: type }) + second + otherwise();
      }
      case 10: {
        const variables = [
          ...scope.variables,
          ...['k', 'e'].map((it) => ({ name: `$${it}${name}`, type: 'any' as const })),
        ];
        const head = `range $k${name}, $e${name} := ${value(random.pick(['list', 'dict'] as const))}`;
        return action(head) + inner({ variables, dot: 'any', inRange: true }) + otherwise();
      }
      case 11:
        return (
          action(`range ${value('count')}`) + inner({ dot: 'count', inRange: true }) + otherwise()
        );
      case 12:
        this.definitions.push(
          `{{ define "${name}" }}${inner({ variables: [], dot: undefined, inRange: false })}{{ end -}}\n`,
        );
        return action(`template "${name}" $`);
      case 13:
        return (
          action(`block "${name}" $`) +
          inner({ variables: [], dot: undefined, inRange: false }) +
          action('end')
        );
      default:
        return `\n  - {{ ${value('any')}${this.options.raw ? '' : ' | toString | quote'} }}`;
    }
  }

  private pipeline(wanted: Type, scope: Scope, depth: number): string {
    const { random } = this;
    const type =
      wanted === 'any' && random.chance(0.75)
        ? random.pick(['string', 'string', ...VALUE_TYPES] as const)
        : wanted;
    const calls = CALLS[type];
    if (!calls || !depth || random.chance(0.15)) return this.leaf(type, scope);
    const fill = (text: string) =>
      this.fromRoot(text, scope).replace(/<(\w+)>/g, (_, operand: Type) => {
        const inner = this.pipeline(operand, scope, depth - 1);
        return /^[$.\w-]+$|^"[^"]*"$/.test(inner) ? inner : `(${inner})`;
      });
    const call = random.pick(calls);
    // The last operand can come through a pipe.
    const [, head, last] = /^(.*) <(\w+)>$/.exec(call) ?? [];
    if (!head || random.chance(0.6)) return fill(call);
    return `${this.pipeline(last as Type, scope, depth - 1)} | ${fill(head)}`;
  }

  private leaf(type: Type, scope: Scope) {
    const names = scope.variables.filter((it) => it.type === type).map(({ name }) => name);
    if (scope.dot === type) names.push('.');
    if (names.length && this.random.chance(0.5)) return this.random.pick(names);
    return this.fromRoot(this.random.pick(LEAVES[type]), scope);
  }

  private fromRoot(text: string, { dot }: Scope) {
    return dot ? text.replace(/(?<=^| )\.(?=[A-Z])/g, () => '$.') : text;
  }
}
