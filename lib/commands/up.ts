import { existsSync } from 'node:fs';
import { readRegistrations } from '../services/github/registrations.js';
import type { Member } from '../config/members.js';
import { unlistedWarnings } from '../fleet/members/health/index.js';
import type { Installation } from '../bootstrap/stack/installation.js';
import type { Invocation } from '../base/invocation.js';
import { repositoriesOf } from '../services/github/repositories.js';
import { askSettings } from '../bootstrap/stack/ask-settings.js';
import { saveSettings } from '../config/settings.js';
import { bringUpRemovedMembers } from '../fleet/members/bring-up-removed.js';
import { bringUpMembers } from '../fleet/members/bring-up.js';
import { summarizeWithManual } from '../bootstrap/bring-up.js';
import { chosenMembers } from '../fleet/members/fleet.js';
import { MemberPlans } from '../fleet/members/plans.js';
import { formerMembers } from '../fleet/members/removed-members.js';
import { confirmReturning } from '../fleet/members/returning.js';
import {
  bringUpControlPlane,
  openControlPlane,
  type UpResult,
} from '../fleet/members/control-plane.js';

export async function up(invocation: Invocation): Promise<UpResult> {
  const { wasAsked, ...settings } = await askSettings(invocation);
  // A new file is saved at once, so that a failed check loses no answer.
  const isNew = wasAsked && !existsSync(settings.saveTo);
  const loaded = isNew ? saveSettings(invocation, settings) : settings;
  const chosen = chosenMembers(loaded, invocation.options);
  const isWhole = invocation.options.member === undefined;
  const installation = await openControlPlane(invocation, loaded, {
    onMove: isWhole ? 'allow' : 'refuse',
  });
  return bringUpAll(installation, chosen, isWhole);
}

async function bringUpAll(
  installation: Installation,
  chosen: readonly Member[],
  isWhole: boolean,
): Promise<UpResult> {
  await confirmReturning(installation, chosen);
  const plans = new MemberPlans(installation, chosen);
  const hasOtherStacks = chosen.length > 0 || formerMembers(installation.loaded).length > 0;
  const alongside = hasOtherStacks ? plans.alongside : undefined;
  const own = isWhole ? await bringUpControlPlane(installation, alongside) : undefined;
  if (own) await warnOfUnlisted(installation);
  if (own && !hasOtherStacks) return own;

  const attached = await bringUpMembers(plans);
  const repositories = await repositoriesOf(installation.config, installation.services.github);
  if (own) installation.save();
  const members = [...attached, ...(await bringUpRemovedMembers(installation))];
  // The manual comes last, because a refused command must not have rewritten it.
  const summary = await summarizeWithManual(installation, repositories, own?.unlinked ?? []);
  const changed = [own, ...members].some((one) => one?.changed);
  const result = { changes: [], ...own, ...summary, changed };
  return own && members.length === 0 ? result : { ...result, members };
}

/** Taking a member out of the file removes nothing. This is advice, so its failure stops nothing. */
async function warnOfUnlisted(installation: Installation): Promise<void> {
  const { config, services } = installation;
  const { gitops } = await repositoriesOf(config, services.github);
  const registered = await readRegistrations(services.github, gitops).catch(() => undefined);
  for (const warning of unlistedWarnings(config, gitops, registered))
    installation.warnOnce(warning);
}
