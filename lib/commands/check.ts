import type { Settings } from '../config/load.js';
import type { Invocation } from '../installation/invocation.js';
import { openInstallation } from '../installation/open.js';
import { readSettings, requireComplete } from '../installation/settings.js';
import type { Warning } from '../io.js';
import { preflight } from '../preflight/preflight.js';
import { LiveInstallation } from '../resources/live-installation.js';

export interface CheckResult {
  readonly warnings: readonly Warning[];
  /** The settings that the checks found out. */
  readonly found: Settings;
}

export async function check(invocation: Invocation): Promise<CheckResult> {
  const installation = await openInstallation(
    invocation,
    requireComplete(readSettings(invocation)),
  );
  const state = await installation.stack.idleState();
  const { result } = await preflight(
    new LiveInstallation(installation, state, installation.journal.record),
  );
  return { warnings: result.warnings, found: result.settings };
}
