/**
 * The runner as a library: one function for each command. Each resolves with its result, or
 * rejects with a `KalypsoError`. A command's modules load when it runs, because they take a second.
 */
import type { PlanSummary } from './base/plan-text.js';
import type { UpResult } from './fleet/members/control-plane.js';
import type { CheckResult } from './commands/check.js';
import type { DestroyOptions } from './commands/destroy.js';
import type { AddEnvironmentOptions } from './commands/env-add.js';
import type { EnvironmentList } from './commands/env-list.js';
import type { RemoveEnvironmentOptions, RemoveEnvironmentResult } from './commands/env-remove.js';
import type { ExportOptions, ExportResult } from './commands/export.js';
import type { InitResult } from './commands/init.js';
import type { AddMemberOptions, AddMemberResult } from './commands/member-add.js';
import type { MemberList } from './commands/member-list.js';
import type { RemoveMemberOptions } from './commands/member-remove.js';
import type { PreviewOptions } from './commands/preview.js';
import type { StatusResult } from './commands/status.js';
import type { UnlockOptions, UnlockResult } from './commands/unlock.js';
import type { UpgradeResult } from './commands/upgrade.js';
import type { ValidateOptions } from './commands/validate.js';
import type { PreviewResult, ValidateResult } from './scheduler/results.js';
import type { AddWorkloadOptions, AddWorkloadResult } from './commands/workload-add.js';
import type { ReleaseWorkloadOptions, ReleaseWorkloadResult } from './commands/workload-release.js';
import type { WorkloadList } from './fleet/status/workloads/index.js';
import type { RemoveWorkloadOptions, RemoveWorkloadResult } from './commands/workload-remove.js';
import type {
  RollbackWorkloadOptions,
  RollbackWorkloadResult,
} from './commands/workload-rollback.js';
import type { RemovalResult } from './base/errors.js';
import { type Host, runFor } from './host.js';
import type { CommonOptions, PlanOptions, RollbackOptions, UpOptions } from './base/invocation.js';

export {
  type ErrorCode,
  EXIT,
  type FailureDetails,
  KalypsoError,
  type MemberOutcome,
  type Problem,
} from './base/errors.js';
export type {
  Choice,
  Event,
  PlannedChange,
  Prompts,
  TextQuestion,
  Warning,
  WarningCode,
} from './base/io.js';
export type {
  AddEnvironmentOptions,
  CommonOptions,
  DestroyOptions,
  ExportOptions,
  Host,
  PlanOptions,
};
export type { CheckResult, EnvironmentList, ExportResult, InitResult, PlanSummary, RemovalResult };
export type { RemoveEnvironmentOptions, RemoveEnvironmentResult, StatusResult, UnlockOptions };
export type { UnlockResult, UpOptions, UpResult, ValidateResult };
export type { PreviewOptions, PreviewResult, ValidateOptions };
export type { AddMemberOptions, AddMemberResult, MemberList, RemoveMemberOptions, RollbackOptions };
export type { AddWorkloadOptions, AddWorkloadResult, UpgradeResult };
export type { ReleaseWorkloadOptions, ReleaseWorkloadResult };
export type { WorkloadList };
export type { Deployment, ListedVersion } from './fleet/status/workloads/judge.js';
export type { RemoveWorkloadOptions, RemoveWorkloadResult };
export type { RollbackWorkloadOptions, RollbackWorkloadResult };
export type { TargetVersion } from './fleet/workloads/release.js';
export type { VersionChange } from './fleet/workloads/version-change.js';
export type { EnvironmentPreview } from './scheduler/model/preview/environment.js';

/** Checks, plans, confirms, applies, verifies, and writes the manual. */
export function up(options: UpOptions = {}, host: Host = {}): Promise<UpResult> {
  return runFor(host, options, async (run) => (await import('./commands/up.js')).up(run), ['up']);
}

/** Writes the configuration file, and calls no service. */
export function init(options: CommonOptions = {}, host: Host = {}): Promise<InitResult> {
  return runFor(host, options, async (run) => (await import('./commands/init.js')).init(run), [
    'init',
  ]);
}

/** Runs the checks of `up`, and changes nothing. */
export function check(options: PlanOptions = {}, host: Host = {}): Promise<CheckResult> {
  return runFor(host, options, async (run) => (await import('./commands/check.js')).check(run), [
    'check',
  ]);
}

/** Says what `up` would do, and changes nothing. */
export function plan(options: PlanOptions = {}, host: Host = {}): Promise<PlanSummary> {
  return runFor(host, options, async (run) => (await import('./commands/plan.js')).plan(run), [
    'plan',
  ]);
}

/** Reads the health of each step from a commit to its workloads. */
export function status(options: CommonOptions = {}, host: Host = {}): Promise<StatusResult> {
  return runFor(host, options, async (run) => (await import('./commands/status.js')).status(run), [
    'status',
  ]);
}

/** Undoes the last run, if it failed. */
export function rollback(options: RollbackOptions = {}, host: Host = {}): Promise<RemovalResult> {
  return runFor(
    host,
    options,
    async (run) => (await import('./commands/rollback.js')).rollback(run),
    ['rollback'],
  );
}

/** Removes what this installation created. Without prompts it needs `yes`. */
export function destroy(options: DestroyOptions = {}, host: Host = {}): Promise<RemovalResult> {
  return runFor(
    host,
    options,
    async (run) => (await import('./commands/destroy.js')).destroy(run),
    ['destroy'],
  );
}

export function addEnvironment(
  name: string,
  options: AddEnvironmentOptions = {},
  host: Host = {},
): Promise<UpResult> {
  return runFor(
    host,
    options,
    async (run) => (await import('./commands/env-add.js')).addEnvironment(run, name),
    ['env add', name],
  );
}

export function removeEnvironment(
  name: string,
  options: RemoveEnvironmentOptions = {},
  host: Host = {},
): Promise<RemoveEnvironmentResult> {
  return runFor(
    host,
    options,
    async (run) => (await import('./commands/env-remove.js')).removeEnvironment(run, name),
    ['env remove', name],
  );
}

export function listEnvironments(
  options: CommonOptions = {},
  host: Host = {},
): Promise<EnvironmentList> {
  return runFor(
    host,
    options,
    async (run) => (await import('./commands/env-list.js')).listEnvironments(run),
    ['env list'],
  );
}

/** Attaches a cluster, or changes the environments that it serves. */
export function addMember(
  name: string,
  options: AddMemberOptions = {},
  host: Host = {},
): Promise<AddMemberResult> {
  return runFor(
    host,
    options,
    async (run) => (await import('./commands/member-add.js')).addMember(run, name),
    ['member add', name],
  );
}

/** Detaches a cluster. Without prompts, `deleteWorkloads` needs `yes`. */
export function removeMember(
  name: string,
  options: RemoveMemberOptions = {},
  host: Host = {},
): Promise<RemovalResult> {
  return runFor(
    host,
    options,
    async (run) => (await import('./commands/member-remove.js')).removeMember(run, name),
    ['member remove', name],
  );
}

/** Says which commit runs on which member. */
export function listMembers(options: CommonOptions = {}, host: Host = {}): Promise<MemberList> {
  return runFor(
    host,
    options,
    async (run) => (await import('./commands/member-list.js')).listMembers(run),
    ['member list'],
  );
}

/** Says which version of each workload runs in each environment, and what waits for a person. */
export function listWorkloads(options: CommonOptions = {}, host: Host = {}): Promise<WorkloadList> {
  return runFor(
    host,
    options,
    async (run) => (await import('./commands/workload-list.js')).listWorkloads(run),
    ['workload list'],
  );
}

/** Proposes a team's repository to the control plane, in pull requests. */
export function addWorkload(
  repository: string,
  options: AddWorkloadOptions = {},
  host: Host = {},
): Promise<AddWorkloadResult> {
  return runFor(
    host,
    options,
    async (run) => (await import('./commands/workload-add.js')).addWorkload(run, repository),
    ['workload add', repository],
  );
}

/** Proposes a version of a workload, in one pull request against the control plane's main. */
export function releaseWorkload(
  name: string,
  options: ReleaseWorkloadOptions = {},
  host: Host = {},
): Promise<ReleaseWorkloadResult> {
  return runFor(
    host,
    options,
    async (run) => (await import('./commands/workload-release.js')).releaseWorkload(run, name),
    ['workload release', name, options.ref],
  );
}

/** Proposes to take a workload back in one environment, where it stays until its next release. */
export function rollbackWorkload(
  name: string,
  options: RollbackWorkloadOptions,
  host: Host = {},
): Promise<RollbackWorkloadResult> {
  return runFor(
    host,
    options,
    async (run) => (await import('./commands/workload-rollback.js')).rollbackWorkload(run, name),
    ['workload rollback', name],
  );
}

/** Proposes to stop a workload, everywhere or in some places. Its data stays. */
export function removeWorkload(
  name: string,
  options: RemoveWorkloadOptions = {},
  host: Host = {},
): Promise<RemoveWorkloadResult> {
  return runFor(
    host,
    options,
    async (run) => (await import('./commands/workload-remove.js')).removeWorkload(run, name),
    ['workload remove', name],
  );
}

/** Proposes this release's workflows and templates, in pull requests. */
export function upgrade(options: CommonOptions = {}, host: Host = {}): Promise<UpgradeResult> {
  return runFor(
    host,
    options,
    async (run) => (await import('./commands/upgrade.js')).upgrade(run),
    ['upgrade'],
  );
}

/** Checks a control plane: a folder, a repository, or with an empty `source` the installation's own. */
export function validate(
  source = '',
  options: ValidateOptions = {},
  host: Host = {},
): Promise<ValidateResult> {
  return runFor(
    host,
    options,
    async (run) => (await import('./commands/validate.js')).validate(run, source),
    ['validate', source],
  );
}

/** Says what the scheduler would do with a control plane, which is given as for `validate`. */
export function preview(
  source = '',
  options: PreviewOptions = {},
  host: Host = {},
): Promise<PreviewResult> {
  return runFor(
    host,
    options,
    async (run) => (await import('./commands/preview.js')).preview(run, source),
    ['preview', source],
  );
}

/** Writes the stack as Terraform to commit. It needs no credentials. */
export function exportTerraform(options: ExportOptions, host: Host = {}): Promise<ExportResult> {
  return runFor(
    host,
    options,
    async (run) => (await import('./commands/export.js')).exportStack(run),
    ['export'],
  );
}

/** Releases the state lock of a run that was killed. */
export function unlock(
  id: string,
  options: UnlockOptions = {},
  host: Host = {},
): Promise<UnlockResult> {
  return runFor(
    host,
    options,
    async (run) => (await import('./commands/unlock.js')).unlock(run, id),
    ['unlock', id],
  );
}

/** Writes the installation's manual again. */
export function manual(
  options: CommonOptions = {},
  host: Host = {},
): Promise<{ readonly file: string }> {
  return runFor(host, options, async (run) => (await import('./commands/manual.js')).manual(run), [
    'manual',
  ]);
}
