import { setTimeout as sleep } from 'node:timers/promises';
import { ADDRESS } from '../../../constructs/terraform/state-addresses.js';
import { commandLine } from '../../base/command-line.js';
import { KalypsoError, refuse, ReportedError } from '../../base/errors.js';
import { classify } from '../../services/failure.js';
import type { Installation } from '../stack/installation.js';
import { type PlannedChange, step } from '../../base/io.js';
import type { Preflight } from '../preflight.js';
import { incomplete } from '../remove/report.js';
import type { DirectChange } from '../resources/change.js';
import {
  explainFailure,
  isTransient,
  TerraformFailure,
} from '../../services/terraform/diagnostics.js';
import { questionAbout, type Shown, shown } from './consent.js';
import { type Plan, planUp } from './plan.js';
import { Progress } from './progress.js';

const RETRY_SECONDS = [2, 8];
/** More than the longest sequence of preparations, questions and retries. */
const MOST_ROUNDS = 30;

const MOVED =
  'The state has moved into modules. Earlier releases and their exports can no longer plan it, so upgrade your team and export again.';

export interface Applied {
  readonly preflight: Preflight;
  /** Everything that Terraform set out to change. */
  readonly changes: readonly PlannedChange[];
}

/** Gives the plans of the command's other stacks, to be confirmed with one that is about to write. */
export type Alongside = (plan: Plan) => Promise<readonly Shown[]>;

/** Brings the services in line with the settings, in rounds of plan, confirm and apply. */
export async function applyUp(installation: Installation, alongside?: Alongside): Promise<Applied> {
  const { io, journal } = installation;
  let retries = { waits: [...RETRY_SECONDS], done: 0 };
  const changes = new Map<string | undefined, PlannedChange>();
  const note = (planned: readonly PlannedChange[]): void => {
    for (const { action, address, description, detail } of planned)
      if (!changes.has(address)) changes.set(address, { action, address, description, detail });
  };
  for (let round = 0; round < MOST_ROUNDS; round++) {
    let plan: Plan | undefined;
    try {
      plan = await planUp(installation);
      if (!(await confirm(installation, plan, alongside))) continue;
      // The next round imports what the runner creates for Terraform.
      note(plan.direct.filter(({ action, address }) => action === 'create' && address));
      if (!(await prepare(installation, plan))) continue;
      note(plan.terraform);
      await apply(installation, plan);
      if (!plan.isPartial && plan.state.moves.length > 0)
        io.tell({ type: 'info', message: MOVED, essential: true });
      if (!plan.isPartial) return { preflight: plan.preflight, changes: [...changes.values()] };
    } catch (error) {
      // A retry plans again, because a lost reply may hide a success.
      // A round that got further is a new failure, with retries of its own.
      if (journal.done > retries.done) retries = { waits: [...RETRY_SECONDS], done: journal.done };
      await waitOrThrow(installation, error, retries.waits);
    } finally {
      plan?.saved?.discard();
    }
  }
  const message = `The plan has not settled after ${MOST_ROUNDS} rounds.`;
  return refuse('UNEXPECTED', message, `See what is left with \`${commandLine('plan')}\`.`);
}

/** A plan that is only shown, with the same retries. */
export async function planAhead(installation: Installation): Promise<Plan> {
  for (const waits = [...RETRY_SECONDS]; ;) {
    try {
      const plan = await planUp(installation);
      plan.saved?.discard();
      return plan;
    } catch (error) {
      await waitOrThrow(installation, error, waits);
    }
  }
}

/** Uses up one of `waits` on a failure that may pass. One that has been told already is final. */
async function waitOrThrow(
  { io, journal }: Installation,
  error: unknown,
  waits: number[],
): Promise<void> {
  const { problems, message } = classify(io, error);
  const mayPass =
    !(error instanceof ReportedError) &&
    problems.every((one) => isTransient(one, journal.done > 0));
  const seconds = mayPass ? waits.shift() : undefined;
  if (seconds === undefined) throw error;
  io.tell({
    type: 'info',
    message: `${message.replace(/\s+/g, ' ')}\nTrying again in ${seconds}s.`,
  });
  await sleep(seconds * 1000, undefined, { signal: io.signal });
}

/** Returns whether the plan is confirmed and still describes the world. */
async function confirm(
  installation: Installation,
  plan: Plan,
  alongside?: Alongside,
): Promise<boolean> {
  const { confirmation, stack } = installation;
  const own = shown(plan);
  const hasChanges = own.changes.length > 0;
  if (!hasChanges && plan.saved?.isEmpty) return true;
  const plans = [own, ...((await alongside?.(plan)) ?? [])];
  const wasAsked = await confirmation.obtain(
    plans.flatMap(({ changes }) => changes),
    questionAbout(installation, plans, 'Apply this'),
  );
  // While a person reads, a teammate can make what the saved plan would overwrite.
  if (wasAsked) return false;
  if (hasChanges && (await stack.idleState()).revision !== plan.live.state.revision) return false;
  // The file is saved with the first write. A run that makes none saves it once it has succeeded.
  installation.save();
  installation.io.writes.note();
  if (hasChanges) installation.journal.begin(plan.live);
  return true;
}

/** Makes the writes that planning depends on. Returns whether there were none, so that the plan holds. */
async function prepare(installation: Installation, plan: Plan): Promise<boolean> {
  const { journal } = installation;
  const { removal, stateEdits, state, live, direct } = plan;
  await removal?.run(journal.write);
  if (removal?.report.failed.length)
    throw new KalypsoError(
      incomplete(removal.report.failed, removal.remedies, installation.io.commands.again),
    );
  if (state !== live.state) await journal.editState(stateEdits, state);
  await runDirect(installation, direct, 'before-plan');
  return state === live.state && !direct.some(({ when }) => when === 'before-plan');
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

export async function runDirect(
  installation: Installation,
  changes: readonly DirectChange[],
  when: DirectChange['when'],
): Promise<void> {
  for (const change of changes.filter((one) => one.when === when)) {
    const settings = await step(installation.io, 'repair', 'Outside Terraform', (progress) => {
      progress(change.description);
      return installation.journal.write(change, async () => (await change.run()) ?? undefined);
    });
    if (!settings) continue;
    installation.amend(settings);
    installation.save();
  }
}
