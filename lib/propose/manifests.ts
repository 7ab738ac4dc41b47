/** A target's own manifests, which members apply and the scheduler never reads. */
import { addressIn } from '../control-plane/read/addresses.js';
import type { Labels } from '../control-plane/read/schemas.js';
import type { Sync } from '../control-plane/read/sync.js';
import type { Assignment } from '../control-plane/schedule/assignments.js';
import type { Schedule } from '../control-plane/schedule/schedule.js';
import type { Folder } from './draft.js';

/** Kinds of Kubernetes itself that the role `admin`, bound in one namespace, cannot write. */
const BEYOND_ADMIN = new Set([
  ...['APIService', 'ClusterRole', 'ClusterRoleBinding', 'CSIDriver', 'CustomResourceDefinition'],
  ...['IngressClass', 'LimitRange', 'MutatingWebhookConfiguration', 'Namespace'],
  ...['PersistentVolume', 'PriorityClass', 'ResourceQuota', 'RuntimeClass', 'StorageClass'],
  ...['ValidatingAdmissionPolicy', 'ValidatingAdmissionPolicyBinding'],
  'ValidatingWebhookConfiguration',
]);

/** Undefined if they are not on github.com. The defaults are those of the seeded templates. */
export function folderOfManifests({ repo, branch, path }: Labels): Folder | undefined {
  const repository = addressIn(repo ?? '');
  return repository && { repository, branch: branch || 'main', path: path || '.' };
}

function reconcilerOf({ files }: Schedule, { clusterType, target }: Assignment): string {
  return files?.get(`${clusterType.name}/${target.name}/reconciler.yaml`) ?? '';
}

/** Empty where the scheduler would write none, and undefined where that cannot be foreseen. */
export function configurationOf(
  { files }: Schedule,
  { clusterType, target }: Assignment,
): string | undefined {
  const path = `${clusterType.name}/${target.name}/platform-config.yaml`;
  return files && !files.has(path) ? '' : files?.get(path);
}

export function isClusterAdministrator(schedule: Schedule, assignment: Assignment): boolean {
  return /^kind: ClusterRoleBinding$/m.test(reconcilerOf(schedule, assignment));
}

/** The assignments that Flux applies as an account which is bound in one namespace. */
export function confinedAssignments(schedule: Schedule): Assignment[] {
  return schedule.assignments.filter(
    (one) =>
      reconcilerOf(schedule, one).includes('serviceAccountName:') &&
      !isClusterAdministrator(schedule, one),
  );
}

/** The objects that such an account is sure to be refused. Custom resources may be too. */
export function refusedObjects(sync?: Sync): string[] {
  return (sync?.manifests ?? [])
    .map(({ title }) => title)
    .filter((title) => BEYOND_ADMIN.has(title.split(' ')[0] ?? ''));
}
