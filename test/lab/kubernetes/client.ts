import { Agent, get } from 'node:https';
import type { Certificates } from '../certificates.js';
import { call } from '../http.js';

export interface KubeObject {
  apiVersion: string;
  kind: string;
  metadata: any;
  spec?: any;
  status?: any;
  [more: string]: any;
}

export class ApiError extends Error {
  constructor(
    readonly status: number,
    message: string,
    readonly reason?: string,
  ) {
    super(message);
  }
}

/** Collections, as API paths. */
export const PODS = '/api/v1/pods';
export const CONFIG_MAPS = '/api/v1/configmaps';
export const SECRETS = '/api/v1/secrets';
export const SERVICE_ACCOUNTS = '/api/v1/serviceaccounts';
export const NAMESPACES = '/api/v1/namespaces';
export const DEPLOYMENTS = '/apis/apps/v1/deployments';
export const CRDS = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions';
export const GIT_REPOSITORIES = '/apis/source.toolkit.fluxcd.io/v1/gitrepositories';
export const KUSTOMIZATIONS = '/apis/kustomize.toolkit.fluxcd.io/v1/kustomizations';
export const ALERTS = '/apis/notification.toolkit.fluxcd.io/v1beta3/alerts';
export const PROVIDERS = '/apis/notification.toolkit.fluxcd.io/v1beta3/providers';

export function pathIn(
  collection: string,
  { namespace, name }: { namespace?: string; name: string },
) {
  const scope = namespace ? `/namespaces/${namespace}` : '';
  return `${collection.replace(/\/[^/]+$/, (plural) => scope + plural)}/${name}`;
}

const unlessMissing = (error: unknown) => {
  if (error instanceof ApiError && error.status === 404) return undefined;
  throw error;
};

/** The few calls that the stand-ins make, by API path and as the cluster's administrator. */
export class KubernetesApi {
  private readonly agent: Agent;
  /** What discovery has said of each kind. Asking for every object would double the requests. */
  private readonly resources = new Map<string, any>();
  private impersonated?: string;

  constructor(
    readonly url: string,
    { authority, client }: Certificates,
  ) {
    this.agent = new Agent({
      keepAlive: true,
      ca: authority.cert,
      cert: client.cert,
      key: client.key,
    });
  }

  /** The same connection, with only the rights of `user`. */
  as(user: string): KubernetesApi {
    return Object.assign(Object.create(this), { impersonated: user });
  }

  async request(method: string, path: string, body?: unknown, type = 'application/json') {
    const headers = {
      'content-type': type,
      ...(this.impersonated && { 'impersonate-user': this.impersonated }),
    };
    const answer = await call(this.url + path, { method, agent: this.agent, headers }, body);
    if (answer.status < 300) return answer.body;
    throw new ApiError(answer.status, answer.body.message ?? answer.body, answer.body.reason);
  }

  get(path: string): Promise<KubeObject | undefined> {
    return this.request('GET', path).catch(unlessMissing);
  }

  async list(collection: string): Promise<KubeObject[]> {
    return (await this.get(collection))?.items ?? [];
  }

  async patch(path: string, changes: unknown): Promise<void> {
    await this.request('PATCH', path, changes, 'application/merge-patch+json').catch(unlessMissing);
  }

  async delete(path: string): Promise<void> {
    await this.request('DELETE', path).catch(unlessMissing);
  }

  /** Strict server-side apply. */
  async apply(object: KubeObject, { manager = 'lab', dryRun = false } = {}): Promise<KubeObject> {
    const query = `fieldManager=${manager}&force=true&fieldValidation=Strict${dryRun ? '&dryRun=All' : ''}`;
    const path = `${await this.pathOf(object)}?${query}`;
    return this.request('PATCH', path, object, 'application/apply-patch+yaml');
  }

  async pathOf({ apiVersion, kind, metadata }: KubeObject): Promise<string> {
    const base = apiVersion.includes('/') ? `/apis/${apiVersion}` : `/api/${apiVersion}`;
    const key = `${base}/${kind}`;
    const resource =
      this.resources.get(key) ??
      (await this.get(base))?.resources.find(
        (found: any) => found.kind === kind && !found.name.includes('/'),
      );
    if (!resource)
      throw new ApiError(404, `no matches for kind "${kind}" in version "${apiVersion}"`);
    this.resources.set(key, resource);
    if (resource.namespaced && !metadata.namespace)
      throw new ApiError(400, 'namespace not specified');
    const namespace = resource.namespaced ? metadata.namespace : undefined;
    return pathIn(`${base}/${resource.name}`, { namespace, name: metadata.name });
  }

  /** Calls `onChange` whenever the collection changes, and resolves when the watch ends. */
  watch(collection: string, onBegin: () => void, onChange: () => void): Promise<void> {
    return new Promise((resolve) => {
      get(`${this.url}${collection}?watch=1`, { agent: this.agent }, (response) => {
        if (response.statusCode === 200) {
          onBegin();
          response.on('data', onChange);
        }
        response.resume();
      })
        .on('error', () => resolve())
        .on('close', resolve);
    });
  }

  close(): void {
    this.agent.destroy();
  }
}
