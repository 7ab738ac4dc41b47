/** The names and labels that the API server refuses, in an object of any kind. */
import { isRecord } from '../read/documents.js';
import { fieldAt, isBuiltIn, listAt, mapsIn, textAt } from '../read/nested.js';
import { LABEL_VALUE, OBJECT_NAME } from '../read/schemas.js';

const DNS_LABEL = /^(?=.{1,63}$)[a-z0-9]([a-z0-9-]*[a-z0-9])?$/;
const LETTER_FIRST = /^(?=.{1,63}$)[a-z]([a-z0-9-]*[a-z0-9])?$/;
/** A pod's label holds the name of its Job, and a CronJob adds eleven characters to that. */
const MOST_CHARACTERS: Readonly<Record<string, number | undefined>> = { Job: 63, CronJob: 52 };
/** These take nearly any name. */
const LENIENT_KINDS = /^((Cluster)?Role(Binding)?|PodDisruptionBudget|APIService|CSIDriver|Event)$/;

function isValidName(kind: string, name: string): boolean {
  if (kind === 'Namespace') return DNS_LABEL.test(name);
  if (kind === 'Service') return LETTER_FIRST.test(name);
  if (LENIENT_KINDS.test(kind)) return !/[/%]/.test(name);
  return OBJECT_NAME.test(name) && name.length <= (MOST_CHARACTERS[kind] ?? Infinity);
}

export function refusedNames(object: unknown): string[] {
  const name = textAt(object, 'metadata', 'name');
  // Another group's Service or Job has only the rules that all custom resources have.
  const isCustom = !isBuiltIn(object);
  const kind = isCustom ? '' : textAt(object, 'kind');
  const pods = isCustom
    ? []
    : [...mapsIn(object)].filter(({ spec }) => listAt(spec, 'containers').length > 0);
  const containers = pods.flatMap(({ spec }) =>
    ['containers', 'initContainers'].flatMap((key) => listAt(spec, key)),
  );
  const labels = [object, ...pods]
    .map((one) => fieldAt(one, 'metadata', 'labels'))
    .flatMap((map) => (isRecord(map) ? Object.entries(map) : []));
  const faults = [
    ...(name && !isValidName(kind, name) ? [`the name ${name}`] : []),
    ...containers
      .map((one) => textAt(one, 'name'))
      .filter((one) => one && !DNS_LABEL.test(one))
      .map((one) => `the container name ${one}`),
    ...labels.flatMap(([key, value]) =>
      typeof value === 'string' && !LABEL_VALUE.test(value) ? `the label ${key}: ${value}` : [],
    ),
  ];
  return [...new Set(faults)];
}
