import { asWarning, error, type Finding, isError, warning } from '../finding.js';
import { isRecord, type YamlDocument } from './documents.js';
import { explainIssue } from '../rules/schema-issues.js';
import { CONFIG_MAP_SCHEMA, KALYPSO_SCHEMAS, OTHER_KIND_SCHEMA } from './schemas.js';
import type { Kind, Labels, ObjectSchema, Spec } from './schemas.js';

const TEXT_OF_ANY_KIND = /^(apiVersion$|kind$|metadata\.(name$|labels\.|annotations\.))/;
const TEXT_OF_OUR_KINDS = new RegExp(`${TEXT_OF_ANY_KIND.source}|^(spec|data)\\.`);

/** One Kubernetes object, with where it was written. */
export interface Manifest<S = unknown> {
  /** Group, kind and name. Flux overrides the namespace, so it tells no two objects apart. */
  readonly id: string;
  /** Undefined for a kind that the scheduler does not read. */
  readonly kind?: Kind | 'ConfigMap';
  readonly name: string;
  /** As written. Only a chart's or a platform service's counts. */
  readonly namespace?: string;
  /** Its kind and name, for messages. */
  readonly title: string;
  /** Whether it fits a schema of ours. If not, it has no labels or spec. */
  readonly valid: boolean;
  readonly labels: Labels;
  /** Of a ConfigMap, its `data`. */
  readonly spec: S;
  /** The object as written, for a kind that the scheduler does not read. */
  readonly whole?: unknown;
  readonly placeOf: YamlDocument['placeOf'];
  readonly placeInText: YamlDocument['placeInText'];
}

export function validOfKind<K extends Kind>(
  manifests: readonly Manifest[],
  kind: K,
): Manifest<Spec<K>>[] {
  return manifests.filter((item): item is Manifest<Spec<K>> => item.kind === kind && item.valid);
}

export type ConfigMap = Manifest<Readonly<Record<string, string>>>;

export function configMapsIn(manifests: readonly Manifest[]): ConfigMap[] {
  return manifests.filter((item): item is ConfigMap => item.kind === 'ConfigMap' && item.valid);
}

export function hasKind(manifests: readonly Manifest[], ...kinds: Kind[]): boolean {
  return manifests.some((manifest) => kinds.some((kind) => kind === manifest.kind));
}

/** The objects that a document holds, and what is wrong with them. */
export function readManifests(document: YamlDocument): (Manifest | Finding)[] {
  const items = readItems(document, new Set());
  const { pasted, placeOf } = document;
  const hasFault = items.some((item) => 'rule' in item && isError(item));
  // A value may be meant as it is written, unless something is wrong with the object.
  if (!pasted || !(hasFault || pasted.isKey)) return items;
  const place = { ...placeOf(), line: pasted.line };
  return [warning('schema', place, pasted.hint, 'Type that line again.'), ...items];
}

/** Kustomize also unpacks a list inside a list. Each is unpacked once, since an alias can make a cycle. */
function readItems(document: YamlDocument, unpacked: Set<unknown>): (Manifest | Finding)[] {
  const { value, placeOf, placeInText } = document;
  const isList = isRecord(value) && typeof value.kind === 'string' && value.kind.endsWith('List');
  if (!isList || !('items' in value) || unpacked.has(value)) return readManifest(document);
  unpacked.add(value);
  return [value.items ?? []].flat().flatMap((item: unknown, index) =>
    readItems(
      {
        value: item,
        placeOf: (...path) => placeOf('items', index, ...path),
        placeInText: (line, ...path) => placeInText(line, 'items', index, ...path),
        unquoted: [],
      },
      unpacked,
    ),
  );
}

function readManifest(document: YamlDocument): (Manifest | Finding)[] {
  const { value, placeOf, placeInText } = document;
  if (isRecord(value) && Object.keys(value).length === 0) return [];
  const { apiVersion, kind, metadata } = isRecord(value) ? value : {};
  const { name, namespace, annotations } = isRecord(metadata) ? metadata : {};
  if (!isWord(apiVersion) || !isWord(kind) || !isWord(name)) {
    const lacking = Object.entries({ apiVersion, kind, 'metadata.name': name })
      .filter(([, field]) => !isWord(field))
      .map(([label]) => label);
    return [
      error(
        'not-kubernetes',
        placeOf(),
        `This is not a Kubernetes object (it needs text for ${lacking.join(', ')}), ` +
          'and one such file fails the whole sync.',
        'Complete it, or list the file in .sourceignore.',
      ),
    ];
  }
  // Kustomize leaves these out of what it builds.
  if (isRecord(annotations) && annotations['config.kubernetes.io/local-config'] === 'true')
    return [];

  const group = apiVersion.slice(0, apiVersion.lastIndexOf('/') + 1);
  const title = `${kind} ${name}`;
  const home = isWord(namespace) && { namespace };
  const identity = { id: group + title, name, ...home, title, placeOf, placeInText };
  const unread = { ...identity, valid: false, labels: {}, spec: null };
  const schema = schemaFor(apiVersion, kind);
  if (!schema && apiVersion.includes('kalypso')) return [unknownKind(kind, document)];
  if (!schema) return [{ ...unread, whole: value }, ...checkOtherKind(title, document)];

  const known = { ...unread, kind: kind as Manifest['kind'] };
  const { data, error: failure } = schema.safeParse(value, { reportInput: true });
  if (failure) {
    return [known, ...failure.issues.flatMap((issue) => explainIssue(issue, title, document))];
  }
  const spec = data.spec ?? data.data ?? {};
  return [
    { ...known, valid: true, labels: data.metadata.labels ?? {}, spec },
    ...unquotedValues(title, document, TEXT_OF_OUR_KINDS),
  ];
}

/** These are warnings, since Kustomize and Flux rewrite labels and annotations before they apply them. */
function checkOtherKind(title: string, document: YamlDocument): Finding[] {
  const issues = OTHER_KIND_SCHEMA.safeParse(document.value, { reportInput: true }).error?.issues;
  if (!issues) return unquotedValues(title, document, TEXT_OF_ANY_KIND);
  return issues.flatMap((issue) => explainIssue(issue, title, document)).map(asWarning);
}

function unquotedValues(title: string, document: YamlDocument, textFields: RegExp): Finding[] {
  return document.unquoted
    .filter(({ path }) => textFields.test(path.join('.')))
    .map(({ path, text }) =>
      warning(
        'unquoted-value',
        document.placeOf(...path),
        `${title}: ${path.join('.')} must be text, and some YAML readers take ${text} for a boolean, number or date.`,
        `Write "${text}".`,
      ),
    );
}

/** Other operators have an Environment or a Template too, in groups of their own. */
function schemaFor(apiVersion: string, kind: string): ObjectSchema | undefined {
  // A misspelled ConfigMap must not pass for a kind that the scheduler does not read.
  if (!apiVersion.includes('/') && /^configmap/i.test(kind)) return CONFIG_MAP_SCHEMA;
  const meansKalypso = apiVersion.includes('kalypso') || !apiVersion.includes('/');
  return meansKalypso ? KALYPSO_SCHEMAS.get(kind) : undefined;
}

function unknownKind(kind: string, { placeOf }: YamlDocument): Finding {
  const fix = `Use one of ${[...KALYPSO_SCHEMAS.keys()].join(', ')}.`;
  return error('schema', placeOf('kind'), `The scheduler has no kind ${kind}.`, fix);
}

function isWord(value: unknown): value is string {
  return typeof value === 'string' && value !== '';
}
