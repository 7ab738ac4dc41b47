import type { Finding } from '../finding.js';
import type { Branch } from './branch.js';
import type { YamlDocument } from './documents.js';
import { type Sync, unknownSync } from './sync.js';
import type { Reference } from './schemas.js';

/** A reference, with the places of its fields. */
export interface Pointer {
  readonly reference: Reference;
  readonly placeOf: YamlDocument['placeOf'];
}

/** Where the references of a control plane lead: to GitHub, or to folders. */
export interface Sources {
  /** Whether a reference points into the control plane that is being checked. */
  isOwn(reference: Reference): boolean;
  /** The branch, or what there is to say about not having it, which may be nothing. */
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

export async function follow(sources: Sources, pointer: Pointer): Promise<Sync> {
  const branch = await sources.open(pointer);
  if (Array.isArray(branch)) return unknownSync(...branch);
  return branch.sync(pointer.reference.path, pointer.placeOf('path'));
}
