/** What the rendered templates allow a target on a member. */
import { PLATFORM_LABEL, POD_SECURITY_LABEL } from '../../../constructs/member-layout.js';
import {
  fieldAt,
  listAt,
  objectsOfKind,
  textAt,
  valuesIn,
} from '../../scheduler/model/read/nested.js';
import type { Assignment } from '../../scheduler/model/schedule/assignments.js';
import { folderOf } from '../../scheduler/model/schedule/files.js';
import type { Schedule } from '../../scheduler/model/schedule/schedule.js';

/** What the rendered templates allow one target on one cluster type. */
export interface Rights {
  readonly namespace: string;
  /** Whether the templates name it as a platform service, which may change the whole cluster. */
  readonly isAdministrator: boolean;
  /** Whether Flux applies it as an account that has only the role `admin`, in one namespace. */
  readonly isConfined: boolean;
  /** Whether its namespace enforces Pod Security's baseline, or more. */
  readonly hasPodSecurity: boolean;
  /** Whether its sync leaves out a Namespace among its manifests. */
  readonly ignoresNamespaces: boolean;
  /** Whether an object that names a namespace is applied there, and not in the target's. */
  readonly keepsNamespaces: boolean;
}

/** What the seeded templates give a folder of manifests, for one that has no target yet. */
export const TENANT: Rights = {
  namespace: 'default',
  isAdministrator: false,
  isConfined: true,
  hasPodSecurity: true,
  ignoresNamespaces: true,
  keepsNamespaces: false,
};

export const PLATFORM_SERVICE: Rights = {
  namespace: 'default',
  isAdministrator: true,
  isConfined: false,
  hasPodSecurity: false,
  ignoresNamespaces: false,
  keepsNamespaces: true,
};

/** The objects that the reconciler and namespace Templates render for an assignment. */
export function renderedFor({ files }: Schedule, assignment: Assignment): unknown[] {
  return ['reconciler', 'namespace'].flatMap((name) =>
    valuesIn(files?.get(`${folderOf(assignment)}/${name}.yaml`)),
  );
}

export function rightsOf(schedule: Schedule, assignment: Assignment): Rights {
  const objects = renderedFor(schedule, assignment);
  const [sync] = objectsOfKind(objects, 'Kustomization', 'HelmRelease');
  const [home] = objectsOfKind(objects, 'Namespace');
  const labels = fieldAt(home, 'metadata', 'labels');
  const account = textAt(sync, 'spec', 'serviceAccountName');
  const targetNamespace = textAt(sync, 'spec', 'targetNamespace');
  const isAdministrator =
    account === 'kustomize-controller' ||
    textAt(labels, PLATFORM_LABEL) !== '' ||
    objectsOfKind(objects, 'ClusterRoleBinding').length > 0;
  const hasOtherRole = objectsOfKind(objects, 'RoleBinding').some(
    (binding) =>
      textAt(binding, 'roleRef', 'name') !== 'admin' &&
      listAt(binding, 'subjects').some((one) => textAt(one, 'name') === account),
  );
  return {
    namespace: targetNamespace || textAt(home, 'metadata', 'name'),
    isAdministrator,
    isConfined: account !== '' && !isAdministrator && !hasOtherRole,
    hasPodSecurity: ['baseline', 'restricted'].includes(textAt(labels, POD_SECURITY_LABEL)),
    ignoresNamespaces: listAt(sync, 'spec', 'patches').some(ignoresNamespace),
    keepsNamespaces: !targetNamespace || textAt(sync, 'kind') === 'HelmRelease',
  };
}

function ignoresNamespace(entry: unknown): boolean {
  const [patch] = valuesIn(textAt(entry, 'patch'));
  return (
    textAt(entry, 'target', 'kind') === 'Namespace' &&
    textAt(patch, 'metadata', 'annotations', 'kustomize.toolkit.fluxcd.io/ssa') === 'Ignore'
  );
}
