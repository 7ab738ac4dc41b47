/** A target's own manifests, which members apply and the scheduler never reads. */
import { POD_SECURITY_LABEL } from '../../../constructs/member-layout.js';
import { isForbidden } from '../../services/http.js';
import { addressIn } from '../../scheduler/model/read/addresses.js';
import type { Labels } from '../../scheduler/model/read/schemas.js';
import { referenceOf } from '../../scheduler/model/read/target-manifests.js';
import type { Assignment } from '../../scheduler/model/schedule/assignments.js';
import type { Schedule } from '../../scheduler/model/schedule/schedule.js';
import type { Draft, Folder } from './draft.js';

/** Undefined if they are not on github.com. */
export function folderOfManifests(manifests: Labels): Folder | undefined {
  const reference = referenceOf(manifests);
  const repository = reference && addressIn(reference.repo);
  if (!repository) return undefined;
  const { branch, path, commit } = reference;
  return { repository, branch, path, ...(commit && { commit }) };
}

/** The head of their branch. Undefined if it is not on github.com, is missing, or is hidden from this token. */
export async function headOfManifests(
  draft: Draft,
  manifests: Labels,
): Promise<string | undefined> {
  const folder = folderOfManifests(manifests);
  try {
    return folder && (await draft.head(folder));
  } catch (error) {
    if (isForbidden(error)) return undefined;
    throw error;
  }
}

/** Empty where the scheduler would write none, and undefined where that cannot be foreseen. */
export function configurationOf(
  { files }: Schedule,
  { clusterType, target }: Assignment,
): string | undefined {
  const path = `${clusterType.name}/${target.name}/platform-config.yaml`;
  return files && !files.has(path) ? '' : files?.get(path);
}

/** What the rendered templates allow one target on one cluster type. */
export interface Rights {
  readonly namespace: string;
  /** Whether the templates name it as a platform service, which may change the whole cluster. */
  readonly isAdministrator: boolean;
  /** Whether Flux applies it as an account that is bound in one namespace. */
  readonly isConfined: boolean;
  /** Whether its namespace enforces Pod Security's baseline, or more. */
  readonly hasPodSecurity: boolean;
  /** Whether its sync leaves out a Namespace among its manifests. */
  readonly ignoresNamespaces: boolean;
}

export function rightsOf({ files }: Schedule, { clusterType, target }: Assignment): Rights {
  const [reconciler = '', namespace = ''] = ['reconciler', 'namespace'].map((name) =>
    files?.get(`${clusterType.name}/${target.name}/${name}.yaml`),
  );
  const isAdministrator =
    /^kind: ClusterRoleBinding$|^ +serviceAccountName: "?kustomize-controller"?$/m.test(reconciler);
  return {
    namespace: /^ +targetNamespace: "?([\w.-]+)/m.exec(reconciler)?.[1] ?? '',
    isAdministrator,
    ignoresNamespaces: reconciler.includes('kustomize.toolkit.fluxcd.io/ssa: Ignore'),
    isConfined: !isAdministrator && reconciler.includes('serviceAccountName:'),
    hasPodSecurity: new RegExp(`${POD_SECURITY_LABEL}"?: "?(baseline|restricted)`).test(namespace),
  };
}
