import type { RemovalResult } from '../base/errors.js';
import type { Invocation, PlanOptions } from '../base/invocation.js';
import { openInstallation } from '../bootstrap/stack/open.js';
import { readSettings } from '../config/settings.js';
import { destroyInstallation } from '../bootstrap/remove/destroy.js';

export interface DestroyOptions extends Omit<PlanOptions, 'member' | 'members'> {
  /** Also deletes the repositories that this installation created, with all that they hold. */
  readonly deleteRepos?: boolean;
  /** Also deletes the workloads that its members have synced. */
  readonly deleteWorkloads?: boolean;
}

export async function destroy(invocation: Invocation<DestroyOptions>): Promise<RemovalResult> {
  const installation = await openInstallation(invocation, readSettings(invocation));
  const { deleteRepos = false, deleteWorkloads } = invocation.options;
  return destroyInstallation(installation, deleteRepos, deleteWorkloads);
}
