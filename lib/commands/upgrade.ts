import { commandLine } from '../base/command-line.js';
import type { Config } from '../config/load.js';
import { isComplete, readSettings, requireComplete } from '../config/settings.js';
import { refuse } from '../base/errors.js';
import type { Invocation } from '../base/invocation.js';
import { obstaclesInChart } from '../bootstrap/preflight/cluster/flux-stamp.js';
import type { Draft } from '../fleet/proposals/draft.js';
import { gitopsOf } from '../fleet/proposals/discover.js';
import { openControlPlane } from '../fleet/proposals/open.js';
import type { ProposedPullRequest } from '../fleet/proposals/proposal.js';
import { propose } from '../fleet/proposals/propose.js';
import { draftCorrections } from '../fleet/upgrade/addresses.js';
import { draftStarterFiles } from '../fleet/upgrade/files.js';
import { type LeftFile, saveLeftFiles } from '../fleet/upgrade/left.js';
import { proposalsOf } from '../fleet/upgrade/pull-requests.js';
import { draftPinnedTargets } from '../fleet/upgrade/registrations.js';

export interface UpgradeResult {
  /** In the order in which to merge them. Empty when there is nothing to propose. */
  readonly pullRequests: readonly ProposedPullRequest[];
  /** The files that are not as this release has them, and that no pull request changes. */
  readonly left: readonly LeftFile[];
  /** The workloads whose registration a pull request replaces by pinned targets. */
  readonly pinned: readonly string[];
}

/** `upgrade` runs none of the checks of `up`, because it fixes what some of them refuse. */
export async function upgrade(invocation: Invocation): Promise<UpgradeResult> {
  const loaded = readSettings(invocation);
  if (loaded.file === undefined && !isComplete(loaded)) {
    refuse(
      'CONFIG_MISSING',
      "An upgrade depends on the installation's settings, and there is no kalypso.yaml here.",
      'Run it beside that file, or ask whoever has the file to run it.',
    );
  }
  const { draft } = await openControlPlane(invocation, requireComplete(loaded));
  const { config, given } = loaded;
  const gitops = await gitopsOf(draft, loaded);
  const listed = 'environments' in given ? config.environments.map(({ name }) => name) : undefined;
  const corrections = await draftCorrections(draft, gitops, listed);
  for (const { description } of corrections.filter(({ isDrafted }) => !isDrafted)) {
    const message = 'An address or pin is wrong, in a file that cannot be edited safely.';
    invocation.io.tell({
      type: 'warning',
      code: 'CONTROL_PLANE_DOUBTFUL',
      message,
      remedy: description,
    });
  }
  const wantsPreview = config.ci.package !== undefined;
  const upgrades = await draftStarterFiles(draft, { gitops, wantsPreview });
  const { replaced, kept } = await draftPinnedTargets(draft);
  for (const { name, path, reason, remedy } of kept) {
    invocation.io.tell({
      type: 'warning',
      code: 'CONTROL_PLANE_DOUBTFUL',
      message: `${name} stays registered in ${path}, so its team's pushes still skip promotion. ${reason}`,
      remedy: `${remedy} Each \`${commandLine('upgrade')}\` tries again. To keep the registration, delete the first line of that file.`,
    });
  }
  const proposals = await proposalsOf(draft, upgrades, corrections, replaced);
  const left = saveLeftFiles(upgrades, loaded, invocation.cwd);
  return {
    pullRequests: await propose(invocation, draft.github, {
      topic: 'upgrade',
      proposals,
      caution: fluxCaution(draft, config),
    }),
    left,
    pinned: replaced.map(({ workload }) => workload),
  };
}

/** This release's cd.yaml needs Flux 2.7. Only `check` can ask a Flux that was brought. */
function fluxCaution(draft: Draft, { flux }: Config): string | undefined {
  const isDrafted = draft.filesOn(draft.main).some(({ path }) => path.endsWith('/cd.yaml'));
  if (!isDrafted || flux.install === false) return undefined;
  const [obstacle] = obstaclesInChart(flux.chartVersion);
  return (
    obstacle &&
    `${obstacle.message} ${obstacle.remedy} Run \`${commandLine('up')}\` before you merge.`
  );
}
