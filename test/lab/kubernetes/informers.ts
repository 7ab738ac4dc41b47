/**
 * Serves the stand-ins' reads from memory, as informers do for real controllers. Each pass reads
 * every collection, and without this, those requests take much of a suite's processor time.
 */
import type { KubernetesApi } from './client.js';

/** Such as `/apis/apps/v1/deployments`, for the path of any Deployment or of its status. */
function collectionOf(path: string): string {
  const [, base = '', plural = ''] =
    /^(\/api\/v1|\/apis\/[^/]+\/[^/]+)(?:\/namespaces\/[^/]+(?=\/))?(\/[^/?]+)/.exec(path) ?? [];
  return base + plural;
}

export class Informers {
  /** As the cluster's own client, but it remembers what it has read of a watched collection. */
  readonly api: KubernetesApi;
  /** The answers by path, for each collection whose watch has begun. */
  readonly #answers = new Map<string, Map<string, Promise<unknown>>>();
  readonly #watching = new Set<string>();

  constructor(
    private readonly direct: KubernetesApi,
    private readonly onChange: () => void,
  ) {
    const answersFor = (path: string) => this.#answers.get(collectionOf(path));
    const api: KubernetesApi = Object.create(direct);
    // `this` may be a client that impersonates, and so may be refused what others have read.
    api.get = async function (path) {
      const answers = this === api ? answersFor(path) : undefined;
      if (!answers) return direct.get.call(this, path);
      const answer = answers.get(path) ?? direct.get(path);
      answers.set(path, answer);
      answer.catch(() => answers.delete(path));
      return structuredClone(await answer) as never;
    };
    // A controller reads its own write back before the event of it arrives.
    api.request = function (method, path, ...rest) {
      const request = direct.request.call(this, method, path, ...rest);
      return method === 'GET' ? request : request.finally(() => answersFor(path)?.clear());
    };
    this.api = api;
  }

  /** A watch ends when its CRD goes, and cannot begin before the CRD is there. So call this often. */
  watch(collection: string): void {
    if (this.#watching.has(collection)) return;
    this.#watching.add(collection);
    const forget = () => this.#answers.set(collection, new Map());
    const onEvent = () => {
      forget();
      this.onChange();
    };
    void this.direct.watch(collection, forget, onEvent).then(() => {
      this.#answers.delete(collection);
      this.#watching.delete(collection);
    });
  }
}
