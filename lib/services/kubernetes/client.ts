import { KalypsoError, messageOf } from '../../base/errors.js';
import { statusOf, unlessAbsent } from '../http.js';

/** A resource type, as `[API group and version, plural]`. */
export type Kind = readonly [string, string];

export interface Condition {
  readonly type: string;
  readonly status: string;
  readonly reason?: string;
  readonly message?: string;
  readonly observedGeneration?: number;
  readonly lastTransitionTime?: string;
}

export interface KubeObject<Spec = unknown, Status = unknown> {
  readonly metadata: {
    readonly name: string;
    readonly uid: string;
    readonly namespace?: string;
    readonly generation?: number;
    readonly creationTimestamp?: string;
    readonly deletionTimestamp?: string;
    readonly ownerReferences?: readonly { readonly uid: string }[];
    readonly managedFields?: readonly { readonly manager?: string; readonly time?: string }[];
    readonly labels?: Readonly<Record<string, string>>;
    readonly annotations?: Readonly<Record<string, string>>;
  };
  readonly spec: Spec;
  readonly status?: Status & {
    readonly conditions?: readonly Condition[];
    readonly observedGeneration?: number;
  };
}

/** A type of object that the cluster stores, as discovery describes it. */
export interface ApiResource {
  readonly path: Kind;
  readonly group: string;
  readonly kind: string;
  readonly namespaced: boolean;
}

interface ResourceList {
  readonly resources: { name: string; kind: string; namespaced: boolean; verbs: string[] }[];
}

function rootOf(version: string): string {
  return version === 'v1' ? '/api/v1' : `/apis/${version}`;
}

export function pathOf([version, plural]: Kind, namespace?: string, name?: string): string {
  const parts = [rootOf(version), namespace && `namespaces/${namespace}`, plural, name];
  return parts.filter(Boolean).join('/');
}

/** An API that a Service answers for, such as that of the metrics server, and that is down. */
function unavailableApi(groupVersion: string, cause: unknown): KalypsoError {
  const apiService = groupVersion.split('/').reverse().join('.');
  return new KalypsoError({
    code: 'REMOVAL_INCOMPLETE',
    message: `The cluster's API ${groupVersion} cannot be listed: ${messageOf(cause)}`,
    remedy: `See why with \`kubectl describe apiservice ${apiService}\`. If nothing serves it any more, run \`kubectl delete apiservice ${apiService}\`.`,
  });
}

/** One cluster's API. */
export abstract class Kubernetes {
  abstract send<T>(method: string, path: string, body?: object, accept?: string): Promise<T>;

  get<T = KubeObject>(
    kind: Kind,
    namespace: string | undefined,
    name: string,
  ): Promise<T | undefined> {
    return unlessAbsent(this.send<T>('GET', pathOf(kind, namespace, name)));
  }

  /** Empty also where the cluster does not have the kind. */
  async list<T = KubeObject>(
    kind: Kind,
    namespace?: string,
    labels?: string,
    accept?: string,
  ): Promise<T[]> {
    const query = labels ? `?labelSelector=${encodeURIComponent(labels)}` : '';
    const path = pathOf(kind, namespace) + query;
    const list = await unlessAbsent(
      this.send<{ items: T[] | null }>('GET', path, undefined, accept),
    );
    return list?.items ?? [];
  }

  /** Lists metadata alone, because a cluster's CRDs weigh many megabytes and Secrets are secret. */
  async metadata(kind: Kind, namespace?: string): Promise<KubeObject['metadata'][]> {
    const accept =
      'application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json';
    return (await this.list(kind, namespace, undefined, accept)).map(({ metadata }) => metadata);
  }

  /** Every type that can be listed and deleted. Throws if one API group does not answer. */
  async apiResources(): Promise<ApiResource[]> {
    const { groups } = await this.send<{ groups: { versions: { groupVersion: string }[] }[] }>(
      'GET',
      '/apis',
    );
    const versions = [
      'v1',
      ...groups.flatMap((one) => one.versions.map((its) => its.groupVersion)),
    ];
    const lists = await Promise.all(
      versions.map(async (version) => {
        const group = version.includes('/') ? version.replace(/\/.*/, '') : '';
        const list = await unlessAbsent(this.send<ResourceList>('GET', rootOf(version))).catch(
          (error: unknown) => {
            throw statusOf(error) === 503 ? unavailableApi(version, error) : error;
          },
        );
        return (list?.resources ?? [])
          .filter(({ verbs }) => verbs.includes('list') && verbs.includes('delete'))
          .map(({ name, kind, namespaced }): ApiResource => ({
            path: [version, name],
            group,
            kind,
            namespaced,
          }));
      }),
    );
    // Each group lists its preferred version first, and a later entry of a Map wins.
    return [
      ...new Map(
        lists
          .flat()
          .reverse()
          .map((one) => [`${one.group}/${one.kind}`, one]),
      ).values(),
    ];
  }

  async patch(
    kind: Kind,
    namespace: string | undefined,
    name: string,
    patch: object,
  ): Promise<void> {
    await unlessAbsent(this.send('PATCH', pathOf(kind, namespace, name), patch));
  }

  /** Deletes the object with this UID. The API server refuses if another now has the name. */
  async delete(kind: Kind, { namespace, name, uid }: KubeObject['metadata']): Promise<void> {
    const options = { preconditions: { uid } };
    await unlessAbsent(this.send('DELETE', pathOf(kind, namespace, name), options));
  }
}
