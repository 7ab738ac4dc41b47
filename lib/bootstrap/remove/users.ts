/**
 * The users of a stack's resources: things that run outside the stack and depend on them. The
 * runner cannot see them, so its caller supplies them.
 */
import type { Invocation } from '../../base/invocation.js';
import type { LoadedConfig } from '../../config/load.js';
import type { Connection } from '../../services/connect.js';
import type { LiveResources } from '../resources/live-resources.js';
import type { Kept } from './kept.js';
import type { RemovalOptions } from './remove.js';

export interface Users extends Pick<RemovalOptions, 'whyInUse' | 'after'> {
  /** The users that stay, for the plan. */
  readonly kept: readonly Kept[];
}

/** Finds the users of some environments. It throws if one of them forbids their removal. */
export type FindUsers = (
  installation: { invocation: Invocation; loaded: LoadedConfig; connection: Connection },
  live: LiveResources,
  environments: readonly string[],
) => Promise<Users>;
