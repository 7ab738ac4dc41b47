/** For the tests of the engine's parts. Nothing else in the world calls past the runner's API. */
import { openForRemoval } from '../../../lib/bootstrap/remove/open.js';
import type { LiveInstallation } from '../../../lib/bootstrap/stack/live-installation.js';
import { openInstallation } from '../../../lib/bootstrap/stack/open.js';
import { readSettings } from '../../../lib/config/settings.js';
import { MEMBER_KINDS } from '../../../lib/fleet/members/resources/kinds.js';
import { type Host, runFor } from '../../../lib/host.js';

export function inspect(
  host: Host,
  work: (live: LiveInstallation) => Promise<unknown>,
): Promise<object> {
  return runFor(
    host,
    { yes: true },
    async (invocation) => {
      const installation = await openInstallation(invocation, readSettings(invocation));
      const state = await installation.stack.state();
      await work(await openForRemoval(installation, state, MEMBER_KINDS));
      return {};
    },
    ['destroy'],
  );
}
