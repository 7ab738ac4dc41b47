/** What a plan says that it keeps. Nothing is called kept while its container goes. */
import type { Kinds } from '../resources/kinds.js';
import type { ManagedResource, Place } from '../resources/managed-resource.js';

export interface Kept {
  readonly what: string;
  readonly why: string;
  readonly location: Place;
}

/** The lines for what really stays, and for what goes along with a container. */
export interface KeptLines {
  readonly kept: string[];
  readonly removed: string[];
}

export function keptLine({ what, why }: Kept): string {
  return `${what}: ${why}`;
}

export function splitKept(
  kinds: Kinds,
  all: readonly Kept[],
  deleted: readonly ManagedResource[],
): KeptLines {
  const lines: KeptLines = { kept: [], removed: [] };
  for (const one of all) {
    const container = deleted.find((resource) => kinds.holds(resource, one));
    if (container) lines.removed.push(`${one.what}, with the ${kinds.describe(container)}`);
    else lines.kept.push(keptLine(one));
  }
  return lines;
}
