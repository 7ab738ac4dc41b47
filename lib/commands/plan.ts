import type { PlanSummary } from '../apply/plan-text.js';
import { planUp, summarize } from '../apply/plan.js';
import type { Invocation } from '../installation/invocation.js';
import { openInstallation } from '../installation/open.js';
import { readSettings, requireComplete } from '../installation/settings.js';

export async function plan(invocation: Invocation): Promise<PlanSummary> {
  const installation = await openInstallation(
    invocation,
    requireComplete(readSettings(invocation)),
  );
  const planned = await planUp(installation);
  planned.saved?.discard();
  return summarize(planned);
}
