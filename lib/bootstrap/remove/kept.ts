/** What a plan says that it keeps. Nothing is called kept while its container goes. */
import { describe, holds } from '../resources/kinds.js';
import type { ManagedResource } from '../resources/managed-resource.js';

export interface Kept {
  readonly what: string;
  readonly why: string;
  readonly location: ManagedResource['location'];
}

export function keptLine({ what, why }: Kept): string {
  return `${what}: ${why}`;
}

/** The lines for what really stays, and for what goes with one of the `deleted` containers. */
export function splitKept(
  all: readonly Kept[],
  deleted: readonly ManagedResource[],
): { kept: string[]; removed: string[] } {
  const lines = { kept: [] as string[], removed: [] as string[] };
  for (const one of all) {
    const inside = { kind: '', name: one.what, location: one.location, identity: {} };
    const container = deleted.find((resource) => holds(resource, inside));
    if (container) lines.removed.push(`${one.what}, with the ${describe(container)}`);
    else lines.kept.push(keptLine(one));
  }
  return lines;
}
