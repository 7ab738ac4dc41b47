import type { RemovalResult } from '../errors.js';
import type { Invocation } from '../installation/invocation.js';
import { openInstallation } from '../installation/open.js';
import { readSettings, requireComplete } from '../installation/settings.js';
import { rollBack } from '../remove/roll-back.js';

export async function rollback(invocation: Invocation): Promise<RemovalResult> {
  return rollBack(await openInstallation(invocation, requireComplete(readSettings(invocation))));
}
