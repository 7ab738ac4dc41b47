/** Builds a source with Kustomize, as Flux's kustomize-controller does. */
import { posix } from 'node:path';
import { error, type Finding, type Place } from '../finding.js';
import type { ReadBudget } from './budget.js';
import { documentAt, readDocuments } from './documents.js';
import { type Manifest, readManifests } from './manifest.js';
import { type KustomizeInput, notChecked, type Sync, unknownSync } from './sync.js';

export type Build =
  { readonly yaml: string } | { readonly fault: string } | { readonly limit: string };

/** Builds `folder` of these files. Undefined where Kustomize cannot be started. */
export type Kustomize = (
  files: ReadonlyMap<string, string | Buffer>,
  folder: string,
) => Promise<Build | undefined>;

/**
 * The objects that Kustomize makes of `sync`, or `sync` itself if it is not run. Without
 * `namespace`, they keep their own.
 */
export async function built(
  sync: Sync,
  namespace: string | undefined,
  kustomize?: Kustomize,
): Promise<Sync> {
  const { input } = sync;
  const build = input && (await kustomize?.(filesOf(input, namespace), input.folder));
  if (!input || !build) return sync;
  const place = { ...input.place, line: 1 };
  const fix = 'Run "kubectl kustomize" on the folder, and correct what it names.';
  if ('limit' in build)
    return unknownSync(notChecked(place, `Kustomize needs more than ${build.limit}`, fix));
  if ('fault' in build)
    return unknownSync(error('kustomization', place, `Kustomize fails: ${build.fault}`, fix));
  return { ...readBuilt(build.yaml, sync, place, input.budget), encrypted: sync.encrypted };
}

/** The objects that a tool has printed. `sync` has what is known of the files that they came from. */
export function readBuilt(yaml: string, sync: Sync, place: Place, budget: ReadBudget): Sync {
  return budget.attempt(
    () => readOutput(yaml, sync, place, budget),
    (cause) => unknownSync(cause.finding(place)),
  );
}

function readOutput(yaml: string, sync: Sync, place: Place, budget: ReadBudget): Sync {
  // An object that kept its name is still best found in the file that it came from.
  const written = new Map(sync.manifests.map((manifest) => [manifest.id, manifest]));
  const manifests: Manifest[] = [];
  const findings: Finding[] = sync.findings.filter(
    ({ rule }) => rule !== 'not-checked' && rule !== 'schema',
  );
  for (const document of readDocuments(yaml, place, budget)) {
    if ('rule' in document) return unknownSync(document);
    const generated = documentAt(place, document.value);
    const [first] = readManifests(generated);
    const { placeOf, placeInText } = (first && 'id' in first && written.get(first.id)) || generated;
    for (const item of readManifests({ ...generated, placeOf, placeInText })) {
      if ('rule' in item) {
        budget.spendOn(item);
        findings.push(item);
      } else manifests.push(item);
    }
  }
  return { manifests, findings, complete: true, transformed: false };
}

/**
 * Flux sets the namespace in the folder's own kustomization, and generates one if there is none.
 * Each is written as we parsed it, so Kustomize cannot find a path in it that we did not check.
 */
function filesOf(input: KustomizeInput, namespace?: string): Map<string, string | Buffer> {
  const { folder, roots, kustomizations } = input;
  const files = new Map(input.files);
  if (!roots.includes(folder)) {
    const resources = roots.map((root) => `./${posix.relative(folder, root)}`);
    files.set(posix.join(folder, 'kustomization.yaml'), JSON.stringify({ resources, namespace }));
  }
  for (const [file, fields] of kustomizations) {
    const isOwn = posix.dirname(file) === folder;
    files.set(file, JSON.stringify(isOwn && namespace ? { ...fields, namespace } : fields));
  }
  return files;
}
