/** Control planes that the real scheduler has run. `scheduler.yaml` holds what it did with each. */
import {
  clusterType,
  configMap,
  object,
  type Plane,
  plane,
  policy,
  target,
  template,
  workload,
} from './plane.js';

const ALL = [clusterType('edge'), policy('all')];
const configured = (name: string, ...objects: object[]) =>
  plane(name, { own: [...ALL, ...objects] });
const rendering = (name: string, manifests: string[], ...objects: object[]) =>
  plane(name, {
    own: [...ALL, ...objects],
    main: [template('name', []), template('config', manifests)],
  });
const withSchema = (name: string, schema: object | string, data: Record<string, string>) =>
  plane(name, {
    main: [template('name', []), template('config', [])],
    own: [
      ...ALL,
      configMap('a', data),
      object('ConfigSchema', 'rules', {
        schema: typeof schema === 'string' ? schema : JSON.stringify(schema),
      }),
    ],
  });
const only = (A: object, more = {}) => ({ ...more, properties: { A } });
const draft = (number: number) => ({ $schema: `http://json-schema.org/draft-0${number}/schema#` });
const having = (key: string, operator: string, ...values: string[]) => ({
  matchExpressions: [{ key, operator, values }],
});

// prettier-ignore
export const CASES: Plane[] = [
  configured('values', configMap('a', {
    BANNER: 'Note: hello # see wiki', VERSION: '1.10', ZIP: '01234', FLAG: 'yes', EMPTY: '', JSON: '{"a": 1}',
    TAG: '[beta]', NESTED: 'Version: 1.10\nOpen: yes\nDay: 2024-01-02', QUOTED: ` ''{"a": 1}' `, QUOTE: "'",
    OWNER: 'team-{{ .Workload }}', WHERE: '{{ .Environment }}', BROKEN: '[1, 2',
  })),
  configured('merging',
    configMap('b', { MAP: 'x: {deep: 2}\ngone: null', LIST: '[{name: a, v: 2}, {name: c}, {name: c, v: 3}, {w: 1}, 1]', KIND: 'text' }),
    configMap('a', { MAP: 'x: {deep: 1, kept: 1}\ngone: 1', LIST: '[{name: a, v: 1, k: 1}, {name: a}, {u: 1}, 1]', KIND: '[1]' }),
  ),
  configured('listnames', configMap('a', { L: '[{name: [1]}]' }), configMap('b', { L: '[{name: [1]}]' })),
  plane('labels', {
    own: [
      clusterType('edge', { region: 'eu' }), clusterType('core', { region: 'us' }), policy('all'),
      configMap('type', { TYPE: 'x' }, { 'cluster-type': 'edge' }),
      configMap('target', { TARGET: 'x' }, { 'deployment-target': 'app-web', workload: 'app' }),
      configMap('both', { BOTH: 'x' }, { region: 'eu', tier: 'gold' }),
      configMap('empty', { EMPTY: 'x' }, { region: '' }),
      configMap('off', { OFF: 'x' }, { 'platform-config': 'false' }),
      configMap('azure-app-config', { URL: 'any', 'region.eu.URL': 'eu', 'odd.KEY': 'all', 'region.us.odd.US': 'us' }),
    ],
    teams: { team: [workload('app', [target('web', 'labels', { labels: { tier: 'gold' } })])] },
  }),
  plane('selectors', {
    own: [
      clusterType('edge', { size: 'small' }), clusterType('core', { size: 'large' }), clusterType('bare'), clusterType('idle', { size: 'none' }),
      policy('absent', having('tier', 'NotIn', 'gold'), having('size', 'DoesNotExist'), 'team'),
      policy('gold', having('tier', 'Exists'), having('size', 'In', 'small', 'large')),
      policy('byname', {}, { matchLabels: { 'cluster-type': 'idle' } }),
      policy('byowner', { matchLabels: { 'kustomize.toolkit.fluxcd.io/name': 'selectors-other' } }, { matchLabels: { size: 'large' } }),
    ],
    main: [template('name', []), template('config', [])],
    teams: {
      team: [workload('app', [target('web', 'selectors', { labels: { tier: 'gold' } }), target('job', 'selectors'), target('far', 'prod')])],
      other: [workload('db', [target('main', 'selectors')])],
    },
  }),
  plane('data', {
    main: [template('name', []), template('config', ['{{ toYaml .Labels }}\n', 'all: {{ printf "%v" . | quote }}\nempty: {{ toJson .Manifests }}\n'])],
    teams: {
      team: [
        workload('app', [target('web', 'data', { manifests: {}, labels: { tier: 'own', workspace: 'own', kept: 'own' } })], { tier: 'shared' }),
        configMap('theirs', { FROM: 'a team' }),
      ],
    },
  }),
  plane('layout', {
    own: [clusterType('edge', {}, { reconciler: 'first', namespaceService: 'blank' }), policy('all')],
    main: [
      template('first', ['{{ $_ := set .ConfigData "SET" "earlier" }}a: 1', '', '{{ "" }}', 'b: 2\n'], 'sh'),
      template('blank', [' ']),
      template('config', ['export SET={{ .ConfigData.SET }} {{ .ConfigData.NONE }} {{ "é" | trunc 1 }}'], 'sh'),
    ],
  }),
  plane('handwritten', {
    own: [...ALL, object('DeploymentTarget', 'manual', { environment: 'handwritten', manifests: {} }, { workload: 'ops' })],
    teams: {},
  }),
  plane('unlabelled', { own: [...ALL, object('DeploymentTarget', 'manual', { environment: 'unlabelled', manifests: {} })], teams: {} }),
  plane('badtarget', { teams: { team: [workload('app', ['a', 'B', 'c'].map((name) => target(name, 'badtarget')))] } }),
  plane('longtarget', { teams: { team: [workload('app', [target('w'.repeat(60), 'longtarget')])] } }),
  configured('collision', policy('second')),
  plane('samename', {
    own: [clusterType('b-c'), clusterType('c'), policy('all')],
    teams: { team: [workload('app', [target('a', 'samename'), target('a-b', 'samename')])] },
  }),
  plane('notemplate', { main: [template('name', [])] }),
  rendering('unclosed', ['a: {{ .Workspace }\n']),
  rendering('nofunction', ['a: {{ qoute .Workspace }}\n']),
  rendering('nofield', ['a: {{ .Repo }}\n']),
  rendering('valuefails', ['{{ toYaml .ConfigData }}'], configMap('a', { A: 'x {{ nothing }}' })),
  rendering('notyaml', ['a: b: c\n']),
  rendering('toolarge', ['# {{ repeat 1600000 "x" }}']),
  plane('unused', { main: [template('name', []), template('config', []), template('broken', ['{{'])] }),

  withSchema('required', { required: ['B'] }, { A: 'x' }),
  withSchema('number', only({ type: 'integer', maximum: 9000 }), { A: '8080' }),
  withSchema('numbertext', only({ type: 'string' }), { A: '8080' }),
  withSchema('boolean', only({ type: 'boolean' }), { A: 'true' }),
  withSchema('nested', only({ properties: { 1: { type: 'boolean' } }, required: ['1'] }), { A: '1: yes' }),
  withSchema('nullkey', {}, { A: '~: 1' }),
  withSchema('infinite', {}, { A: 'Inf' }),
  withSchema('unrendered', only({ const: '{{ .Workload }}' }), { A: '{{ .Workload }}' }),
  withSchema('notjson', 'type: object', {}),
  withSchema('badtype', only({ type: 'text' }), {}),
  withSchema('lookahead', only({ pattern: '^(?=a)' }), { A: 'a' }),
  withSchema('format', only({ format: 'ipv4' }), { A: 'host' }),
  withSchema('otherformat', only({ format: 'duration', nullable: true }), { A: 'soon' }),
  withSchema('reference', only({ $ref: '#/definitions/a', maxLength: 1 }, { definitions: { a: { minLength: 2 } } }), { A: 'abc' }),
  withSchema('exclusive', only({ minimum: 1, exclusiveMinimum: true }), { A: '1' }),
  withSchema('draft4', only({ const: 'b' }, draft(4)), { A: 'a' }),
  withSchema('draft6', only({ if: {}, then: false }, draft(6)), { A: 'a' }),
  withSchema('draft7', only({ if: {}, then: false }, draft(7)), { A: 'a' }),
  withSchema('draft2020', only({ const: 'a' }, { $schema: 'https://json-schema.org/draft/2020-12/schema' }), { A: 'a' }),
  plane('targetschema', { teams: { team: [workload('app', [target('web', 'targetschema')], {}, { configSchemas: ['{"required": ["A"]}'] })] } }),
];
