import { fail } from '../errors.js';
import { BUILTINS } from './builtins.js';
import { CASES } from './cases.js';
import { COMPARISONS } from './comparisons.js';
import { CRYPTO } from './crypto.js';
import { DICTS } from './dicts.js';
import { ENCODINGS } from './encodings.js';
import { LISTS } from './lists.js';
import { NUMBERS } from './numbers.js';
import { PATHS } from './paths.js';
import { REGEXES } from './regexes.js';
import { SCHEDULER_HELPERS } from './scheduler.js';
import type { GoFunction } from './signature.js';
import { STRINGS } from './strings.js';
import { TYPES } from './types.js';
import { READS_POD, UNPREVIEWABLE } from './unpreviewable.js';
import { URLS } from './urls.js';
import { VERSIONS } from './versions.js';
import { WORDS } from './words.js';

/**
 * - `exact`: gives what the scheduler gives.
 * - `unordered`: `keys` and `values`. They are sorted here, and in any order in the scheduler.
 * - `unpreviewable`: depends on chance or the time, or handles certificates.
 * - `reads-pod`: `env`, `expandenv` and `getHostByName`.
 *
 * A call of the last two sorts ends the rendering with an error of kind `unpreviewable`.
 */
export type FunctionSupport = 'exact' | 'unordered' | 'unpreviewable' | 'reads-pod';

// A Map, so that a name such as `constructor` finds nothing.
const IMPLEMENTATIONS = new Map(
  [
    BUILTINS,
    CASES,
    COMPARISONS,
    CRYPTO,
    DICTS,
    ENCODINGS,
    LISTS,
    NUMBERS,
    PATHS,
    READS_POD,
    REGEXES,
    SCHEDULER_HELPERS,
    STRINGS,
    TYPES,
    UNPREVIEWABLE,
    URLS,
    VERSIONS,
    WORDS,
  ].flatMap((group) => Object.entries(group)),
);

function supportOf(name: string): FunctionSupport {
  if (Object.hasOwn(READS_POD, name)) return 'reads-pod';
  if (Object.hasOwn(UNPREVIEWABLE, name)) return 'unpreviewable';
  return name === 'keys' || name === 'values' ? 'unordered' : 'exact';
}

/** Every function that the scheduler has. */
export const FUNCTIONS: ReadonlyMap<string, FunctionSupport> = new Map(
  [...IMPLEMENTATIONS.keys()].sort().map((name) => [name, supportOf(name)]),
);

export const implementationOf = (name: string): GoFunction =>
  IMPLEMENTATIONS.get(name) ?? fail(`function "${name}" not defined`);
