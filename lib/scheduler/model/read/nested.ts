import { isRecord, readDocuments } from './documents.js';

/** Every map in a parsed document, at any depth. Any kind may hold a pod's template anywhere. */
export function* mapsIn(...roots: readonly unknown[]): Generator<Record<string, unknown>> {
  // A set visits what is added to it on the way, and an alias to itself only once.
  const values = new Set(roots);
  for (const value of values) {
    if (typeof value !== 'object' || value === null) continue;
    for (const inner of Object.values(value)) values.add(inner);
    if (isRecord(value)) yield value;
  }
}

/** The value at a path of keys. Undefined if anything on the way is not a map. */
export function fieldAt(root: unknown, ...keys: readonly string[]): unknown {
  return keys.reduce((value, key) => (isRecord(value) ? value[key] : undefined), root);
}

/** Empty unless the field is text. */
export function textAt(root: unknown, ...keys: readonly string[]): string {
  const value = fieldAt(root, ...keys);
  return typeof value === 'string' ? value : '';
}

/** Empty unless the field is a list. */
export function listAt(root: unknown, ...keys: readonly string[]): unknown[] {
  const value = fieldAt(root, ...keys);
  return Array.isArray(value) ? value : [];
}

/** The documents of a YAML text, up to the first that is broken. */
export function valuesIn(text = ''): unknown[] {
  return [...readDocuments(text, {})].flatMap((one) => ('value' in one ? [one.value] : []));
}

export function objectsOfKind(objects: readonly unknown[], ...kinds: string[]): unknown[] {
  return objects.filter((one) => kinds.includes(textAt(one, 'kind')));
}

/** Empty for the core group. */
export function groupOf(object: unknown): string {
  return textAt(object, 'apiVersion').replace(/\/?[^/]*$/, '');
}

/** Whether Kubernetes itself defines its kind. Some custom resources are in groups below k8s.io too. */
export function isBuiltIn(object: unknown): boolean {
  return /^([a-z]*|(admissionregistration|apiextensions|apiregistration|certificates|coordination|discovery|events|flowcontrol\.apiserver|networking|node|rbac\.authorization|resource|scheduling|storage)\.k8s\.io)$/.test(
    groupOf(object),
  );
}
