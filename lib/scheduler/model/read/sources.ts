import type { Finding } from '../finding.js';
import type { Branch } from './branch.js';
import type { Helm } from './chart.js';
import type { YamlDocument } from './documents.js';
import { built, type Kustomize } from './kustomize.js';
import { type Sync, unknownSync } from './sync.js';
import type { Reference } from './schemas.js';

/** A reference, with the places of its fields. */
export interface Pointer {
  readonly reference: Reference;
  readonly placeOf: YamlDocument['placeOf'];
}

/** What the model gets from the command that runs it. */
export interface ModelOptions {
  /** Without it, a source that needs Kustomize stays unknown. */
  readonly kustomize?: Kustomize;
  /** Without it, a target's chart stays unknown. */
  readonly helm?: Helm;
  readonly signal?: AbortSignal;
  /** The one environment to follow. @default - all */
  readonly only?: string;
  /** Which targets' own manifests to read, for their secrets and the keys that they need. */
  readonly readsTargets?: 'changed' | 'all';
}

/** Where the references of a control plane lead: to GitHub, or to folders. */
export interface Sources {
  readonly options: ModelOptions;
  /** Where the control plane is a folder, the same sources without those on GitHub. */
  readonly offline?: Sources;
  /** Whether a reference points into the control plane that is being checked. */
  isOwn(reference: Reference): boolean;
  /** The branch, or else the findings about its absence, of which there may be none. */
  open(pointer: Pointer): Promise<Branch | Finding[]>;
  /** The newest commit of a reference's branch, where that can be known. */
  headOf(reference: Reference): Promise<string | undefined>;
  /** Looks for a GitOps branch, without reading it. */
  checkDestination(pointer: Pointer): Promise<Finding[]>;
}

export function pointerAt(
  { placeOf }: Pick<YamlDocument, 'placeOf'>,
  reference: Reference,
  ...field: string[]
): Pointer {
  return { reference, placeOf: (...path) => placeOf('spec', ...field, ...path) };
}

/** What Flux applies from a reference into `namespace`. */
export async function follow(sources: Sources, pointer: Pointer, namespace: string): Promise<Sync> {
  const branch = await sources.open(pointer);
  if (Array.isArray(branch)) return unknownSync(...branch);
  const sync = branch.sync(pointer.reference.path, pointer.placeOf('path'));
  const { branch: label, isWorkingTree } = branch.snapshot;
  const read = isWorkingTree ? `the working tree as ${label ?? ''}` : label;
  return { ...(await built(sync, namespace, sources.options.kustomize)), read };
}
