import type { RemovalResult } from '../errors.js';
import type { Invocation, PlanOptions } from '../installation/invocation.js';
import { openInstallation } from '../installation/open.js';
import { readSettings } from '../installation/settings.js';
import { destroyInstallation } from '../remove/destroy.js';

export interface DestroyOptions extends PlanOptions {
  /** Also deletes the repositories that this installation created, with all that they hold. */
  readonly deleteRepos?: boolean;
}

export async function destroy(invocation: Invocation<DestroyOptions>): Promise<RemovalResult> {
  const installation = await openInstallation(invocation, readSettings(invocation));
  return destroyInstallation(installation, invocation.options.deleteRepos === true);
}
