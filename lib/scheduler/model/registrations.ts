import pMap from 'p-map';
import { type Manifest, validOfKind } from './read/manifest.js';
import { follow, type Pointer, pointerAt, type Sources } from './read/sources.js';
import { type Sync, unknownSync } from './read/sync.js';
import { LIMITS, overLimit } from './schedule/limits.js';

const REGISTRATIONS_AT_ONCE = 4;

/** A source that Flux applies into an environment, with the object that names it. */
export interface Followed {
  readonly by: Manifest;
  readonly pointer: Pointer;
  readonly sync: Sync;
}

/** Reads each registered folder. A registration in such a folder counts like any other. */
export async function followRegistrations(
  sources: Sources,
  manifests: readonly Manifest[],
  namespace: string,
): Promise<Followed[]> {
  const all: Followed[] = [];
  const seen = new Set<string>();
  let nested = 0;
  for (let found = manifests; found.length > 0;) {
    const registrations = validOfKind(found, 'WorkloadRegistration').filter(
      ({ name }) => !seen.has(name) && seen.add(name),
    );
    if (found !== manifests) nested += registrations.length;
    const followed = await pMap(
      registrations,
      async (by) => {
        const pointer = pointerAt(by, by.spec.workload, 'workload');
        if (nested > LIMITS.nestedRegistrations) {
          const what = `registered folders hold more than ${LIMITS.nestedRegistrations} registrations`;
          return {
            by,
            pointer,
            sync: unknownSync(overLimit(by.placeOf(), what, 'Register them on main.')),
          };
        }
        return { by, pointer, sync: await follow(sources, pointer, namespace) };
      },
      { concurrency: REGISTRATIONS_AT_ONCE },
    );
    all.push(...followed);
    found = followed.flatMap(({ sync }) => sync.manifests);
  }
  return all;
}
