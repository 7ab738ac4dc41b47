/** What a failed run has created, which is what its rollback deletes. */
import { ADDRESS } from '../../../constructs/terraform/state-addresses.js';
import { commandLine } from '../../base/command-line.js';
import { branch } from '../resources/github/git.js';
import type { LiveResources } from '../resources/live-resources.js';
import { type ManagedResource, meaningOf, placeOf } from '../resources/managed-resource.js';
import { ofKind } from '../resources/resource-kind.js';
import type { RunRecord } from '../journal/run-record.js';
import { schedulerLocation } from '../resources/cluster/helm-release.js';
import { addedCrds } from '../resources/cluster/namespaces-and-crds.js';
import { syncsResource } from '../resources/cluster/scheduler.js';
import type { LiveInstallation } from '../stack/live-installation.js';

/** What the run created, with the identity that state has for it where it got that far. */
export function createdBy(
  { changes, before }: RunRecord,
  live: LiveInstallation,
): ManagedResource[] {
  return changes.flatMap(({ action, status, resource }) => {
    if (action !== 'create' || !resource) return [];
    const { address } = resource;
    // A kill can come before the runner has read of Terraform's last creates.
    if (status === 'planned')
      return live.inState.filter(
        (one) => one.address === address && before.every((earlier) => earlier !== address),
      );
    const known = live.resources.find((one) => placeOf(one) === placeOf(resource));
    return known ?? (status === 'refused' ? [] : resource);
  });
}

/** Objects that exist because of the run: the scheduler's syncs for its declarations, and its charts' CRDs. */
export async function sideEffectsOf(
  created: readonly ManagedResource[],
  record: RunRecord,
  live: LiveInstallation,
): Promise<ManagedResource[]> {
  const { scheduler } = live.config;
  const schedulerStays =
    record.before.includes(ADDRESS.scheduler) ||
    scheduler.install === false ||
    live.installation.target.ephemeral !== undefined;
  const declared = created.filter(
    (one) => schedulerStays && meaningOf(one).purpose === 'declaration',
  );
  const home = schedulerLocation(live);
  const syncs = await Promise.all(
    declared
      .flatMap(({ environment }) => environment ?? [])
      .map((name) => syncsResource(live, name, home)),
  );
  if (record.crdsAdded) return [...syncs, ...record.crdsAdded];

  // A killed run noted no UIDs, so a release that is proven ours must name each CRD.
  const named: string[] = [];
  for (const resource of created) {
    const kind = live.kinds.of(resource);
    const ownership = kind.crdsOf && (await live.look(resource).catch(() => undefined));
    if (ownership?.is === 'ours') named.push(...(kind.crdsOf?.(ownership.found) ?? []));
  }
  record.crdsAdded =
    named.length > 0
      ? (await addedCrds(live, record)).filter(({ name }) => named.includes(name))
      : undefined;
  return [...syncs, ...(record.crdsAdded ?? [])];
}

/**
 * The run's starter files on branches that an earlier failed run made. A rollback must keep them: a
 * branch with no file in state is proven ours only while all its commits are, and a commit that
 * removes a file is recorded nowhere. No later run would then finish that branch or delete it.
 */
export async function filesOnUnfinishedBranches(
  live: LiveResources,
  created: readonly ManagedResource[],
): Promise<ManagedResource[]> {
  const places = new Set(created.map(placeOf));
  const isEarlier = (one: ManagedResource): boolean => !places.has(placeOf(one));
  const unfinished = ofKind(live.resources, branch).filter(
    (one) =>
      isEarlier(one) &&
      !live.inState.some((file) => isEarlier(file) && live.kinds.holds(one, file)),
  );
  const files: ManagedResource[] = [];
  for (const file of created) {
    if (
      meaningOf(file).purpose !== 'starter' ||
      !unfinished.some((one) => live.kinds.holds(one, file))
    )
      continue;
    // The removal reports a file that was edited or cannot be read, and keeps its environment.
    const ownership = await live.look(file).catch(() => undefined);
    if (ownership?.is === 'ours') files.push(file);
  }
  return files;
}

/** Another rollback would keep the same files, so the way on is another command. */
export function remedyForUnfinishedBranches(
  { config }: LiveResources,
  files: readonly ManagedResource[],
): string {
  const finish =
    'An earlier run made these branches, and failed too. Repeat the command that failed, which finishes the work of both runs.';
  const environments = [...new Set(files.flatMap(({ environment }) => environment ?? []))];
  // The last environment cannot be removed.
  const leavesOne = config.environments.some(({ name }) => !environments.includes(name));
  if (environments.length === 0 || !leavesOne) return finish;
  const removals = environments.map(
    (name) => `\`${commandLine(`env remove ${name} --delete-branches`)}\``,
  );
  return `${finish} To delete the branches instead, with all their commits, run ${removals.join(' and ')}.`;
}
