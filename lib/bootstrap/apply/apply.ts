import { ADDRESS } from '../../../constructs/terraform/state-addresses.js';
import { KalypsoError } from '../../base/errors.js';
import type { Installation } from '../stack/installation.js';
import type { PlannedChange } from '../../base/io.js';
import type { Preflight } from '../run-checks.js';
import { runDirect } from '../journal/run-direct.js';
import { incomplete } from '../remove/report.js';
import { explainFailure, TerraformFailure } from '../../services/terraform/diagnostics.js';
import { questionAbout, type Shown, shown } from './consent.js';
import { changesOf, isEmpty, type Plan } from './plan.js';
import { Progress } from './progress.js';
import { inRounds } from './rounds.js';

const MOVED =
  'The state has moved into modules. Earlier releases and their exports can no longer plan it, so upgrade your team and export again.';

export interface Applied {
  readonly preflight: Preflight;
  /** Everything that Terraform set out to change. */
  readonly changes: readonly PlannedChange[];
}

/** Plans the command's other stacks, so that one question covers them together with `plan`. */
export type Alongside = (plan: Plan) => Promise<readonly Shown[]>;

/** Brings the services in line with the settings, in rounds of plan, confirm and apply. */
export function applyUp(installation: Installation, alongside?: Alongside): Promise<Applied> {
  const changes = new Map<string | undefined, PlannedChange>();
  const note = (planned: readonly PlannedChange[]): void => {
    for (const { action, address, description, detail } of planned)
      if (!changes.has(address)) changes.set(address, { action, address, description, detail });
  };
  return inRounds<Applied>(installation, async (plan) => {
    if (!isEmpty(plan)) {
      const { wasAsked } = await confirm(installation, plan, alongside);
      // While a person reads, a teammate can make what the saved plan would overwrite.
      if (wasAsked || (await hasStateChanged(installation, plan))) return { is: 'plan-is-stale' };
      begin(installation, plan);
    }
    // The next round imports what the runner creates for Terraform.
    note(plan.direct.filter(({ action, address }) => action === 'create' && address));
    await prepare(installation, plan);
    if (needsPreparing(plan)) return { is: 'prepared' };

    note(plan.terraform);
    await apply(installation, plan);
    if (plan.isPartial) return { is: 'applied-in-part' };
    if (plan.state.moves.length > 0)
      installation.io.tell({ type: 'info', message: MOVED, essential: true });
    return { is: 'done', result: { preflight: plan.preflight, changes: [...changes.values()] } };
  });
}

/** Throws unless the plan is agreed to. Nobody is asked about what an earlier round has listed. */
async function confirm(
  installation: Installation,
  plan: Plan,
  alongside?: Alongside,
): Promise<{ readonly wasAsked: boolean }> {
  const plans = [shown(plan), ...((await alongside?.(plan)) ?? [])];
  const wasAsked = await installation.confirmation.obtain(
    plans.flatMap(({ changes }) => changes),
    questionAbout(installation, plans, 'Apply this'),
  );
  return { wasAsked };
}

async function hasStateChanged({ stack }: Installation, plan: Plan): Promise<boolean> {
  if (changesOf(plan).length === 0) return false;
  return (await stack.idleState()).revision !== plan.live.state.revision;
}

function begin(installation: Installation, plan: Plan): void {
  // The file is saved with the first write. A run that makes none saves it once it has succeeded.
  installation.save();
  if (changesOf(plan).length > 0) installation.journal.begin(plan.live);
  // With no change to record, Terraform still writes to the state.
  else installation.io.writes.note();
}

/** Whether `prepare` changes what the plan was made from. */
function needsPreparing({ state, live, direct }: Plan): boolean {
  return state !== live.state || direct.some(({ when }) => when === 'before-plan');
}

/** Removes dropped environments, and makes the writes that planning depends on. */
async function prepare(installation: Installation, plan: Plan): Promise<void> {
  const { io, journal } = installation;
  const { removal, stateEdits, state, live, direct } = plan;
  await removal?.run(journal.write);
  if (removal?.report.failed.length)
    throw new KalypsoError(incomplete(removal.report.failed, removal.remedies, io.commands.again));
  if (state !== live.state) await journal.editState(stateEdits, state);
  await runDirect(installation, direct, 'before-plan');
}

async function apply(
  installation: Installation,
  { saved, terraform, direct, preflight }: Plan,
): Promise<void> {
  await runDirect(installation, direct, 'before-apply');
  const record = installation.journal.expect(terraform, preflight.cluster.crds);
  const progress = new Progress(installation.io, terraform);
  let inNewCluster: Promise<void> | undefined;
  let succeeded = false;
  try {
    if (saved && !saved.isEmpty) {
      await saved.apply((event) => {
        record(event);
        progress.observe(event);
        if (event.type !== 'apply_complete' || event.hook?.resource.addr !== ADDRESS.cluster)
          return;
        inNewCluster = runDirect(installation, direct, 'cluster-exists');
        inNewCluster.catch(() => undefined);
      });
    }
    succeeded = true;
  } catch (error) {
    const describe = (address: string): string =>
      terraform.find((one) => one.address === address)?.description ?? address;
    throw error instanceof TerraformFailure ? explainFailure(error, describe) : error;
  } finally {
    await Promise.allSettled([inNewCluster]);
    progress.end(succeeded);
  }
  await inNewCluster;
  await runDirect(installation, direct, 'after-apply');
}
