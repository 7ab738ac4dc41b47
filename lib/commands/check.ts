import type { Settings } from '../config/load.js';
import type { Invocation } from '../base/invocation.js';
import { aboutMember } from '../fleet/members/open.js';
import { openInstallation } from '../bootstrap/stack/open.js';
import { readSettings, requireComplete } from '../config/settings.js';
import type { Warning } from '../base/io.js';
import { runChecksOf } from '../bootstrap/run-checks.js';
import { chosenMembers, Fleet, requireSuccess } from '../fleet/members/fleet.js';

export interface CheckResult {
  readonly warnings: readonly Warning[];
  /** The settings that the checks found out. */
  readonly found: Settings;
}

export async function check(invocation: Invocation): Promise<CheckResult> {
  const loaded = requireComplete(readSettings(invocation));
  const chosen = chosenMembers(loaded, invocation.options);
  const installation = await openInstallation(invocation, loaded);
  const own = invocation.options.member === undefined ? await runChecksOf(installation) : undefined;
  const { warnings = [], settings: found = {} } = own ?? {};
  if (chosen.length === 0) return { warnings, found };

  const fleet = await Fleet.of(installation);
  const ahead = chosen.filter((member) => fleet.isAhead(member, own));
  for (const { name } of ahead) {
    const message = `Member ${name} can be checked only once the control plane has been applied.`;
    invocation.io.tell({ type: 'info', message, essential: true });
  }
  const attempts = await fleet.each(
    chosen.filter((member) => !ahead.includes(member)),
    runChecksOf,
  );
  requireSuccess(attempts);
  const theirs = attempts.flatMap(
    ({ name, value }) => value?.warnings.map((one) => aboutMember(name, one)) ?? [],
  );
  return { warnings: [...warnings, ...theirs], found };
}
