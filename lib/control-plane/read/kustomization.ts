import { z } from 'zod';
import { error, type Finding, type Place } from '../finding.js';
import { readDocuments } from './documents.js';

/** Fields that leave the listed objects as they are. Flux overrides the namespace in any case. */
const HARMLESS_FIELDS = new Set([
  'apiVersion',
  'kind',
  'metadata',
  'resources',
  'bases',
  'namespace',
  'commonAnnotations',
  'configMapGenerator',
  'secretGenerator',
  'generatorOptions',
  'images',
  'sortOptions',
]);

const paths = z.array(z.string()).nullish();
const schema = z.looseObject({ resources: paths, bases: paths });

export interface Kustomization {
  readonly resources: readonly { readonly path: string; readonly place: Place }[];
  /** Fields that may change or add objects, in ways that only Kustomize can work out. */
  readonly transforms: readonly string[];
}

export function readKustomization(text: string, place: Place): Kustomization | Finding {
  const [document] = readDocuments(text, place);
  if (document && 'rule' in document) return document;
  const { data } = schema.safeParse(document?.value);
  if (!document || !data) {
    return error(
      'kustomization',
      { ...place, line: 1 },
      'Kustomize cannot build this: it must be a map, with a list of paths under resources.',
      'Correct the file, or delete it to have every YAML file of the folder applied.',
    );
  }
  return {
    resources: (['resources', 'bases'] as const).flatMap((field) =>
      (data[field] ?? []).map((path, index) => ({ path, place: document.placeOf(field, index) })),
    ),
    transforms: Object.keys(data).filter((field) => !HARMLESS_FIELDS.has(field)),
  };
}
