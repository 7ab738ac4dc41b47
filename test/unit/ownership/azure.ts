import { Azure } from '../../../lib/services/azure/client.js';
import { Cluster } from './kubernetes.js';
import { child, type Item, type Ledger } from './ledger.js';
import { found, type Wire } from './wire.js';

export const SUBSCRIPTION = '11111111-1111-4111-8111-111111111111';
export const REGION = 'westus2';
export const NODE_SIZE = 'Standard_D2s_v5';

/** One subscription. An id is only a path of names, and a group takes its content along. */
export class AzureModel {
  constructor(readonly ledger: Ledger) {}

  group(name: string): Item | undefined {
    return child(this.ledger.root, 'group', name);
  }

  cluster(group: string, name: string): Item | undefined {
    return child(this.group(group), 'cluster', name);
  }

  createGroup(name: string, tags: object = {}): Item {
    const id = `/subscriptions/${SUBSCRIPTION}/resourceGroups/${name}`;
    const data = { id, name, tags, location: REGION, properties: {} };
    return this.ledger.add(this.ledger.root, 'group', name, data);
  }

  createCluster(group: string, name: string, tags: object = {}): Item {
    const { ledger } = this;
    const holder = found(this.group(group));
    const item = ledger.add(holder, 'cluster', name, {
      id: `${holder.data.id}/providers/Microsoft.ContainerService/managedClusters/${name}`,
      name,
      tags,
      location: REGION,
      identity: { principalId: `principal-${ledger.nextId()}` },
      properties: { provisioningState: 'Succeeded' },
    });
    ledger.as('controller', () => new Cluster(ledger, item).boot());
    return item;
  }
}

export class AzureApi extends Azure {
  constructor(
    private readonly model: AzureModel,
    private readonly wire: Wire,
  ) {
    super('https://127.0.0.1:9', { getToken: async () => null }, '', new AbortController().signal);
  }

  override async send<T>(method: string, path: string): Promise<T> {
    const work = (): T => JSON.parse(JSON.stringify(this.#answer(method, path)));
    const label = `${method} ${path}`;
    return method === 'GET' ? this.wire.read(label, work) : this.wire.write(label, work);
  }

  #answer(method: string, path: string): object {
    const { model } = this;
    if (path === '/subscriptions')
      return { value: [{ subscriptionId: SUBSCRIPTION, state: 'Enabled' }] };
    if (path.endsWith('/locations')) return { value: [{ name: REGION }] };
    if (path.endsWith('/usages')) return { value: [] };
    if (path.endsWith('/permissions')) return { value: [{ actions: ['*'] }] };
    if (path.endsWith('/Microsoft.ContainerService')) return { registrationState: 'Registered' };
    if (path.includes('/skus'))
      return { value: [{ name: NODE_SIZE, resourceType: 'virtualMachines' }] };
    const [, , , , group = '', rest, , , name = ''] = path.split('/');
    const item = found(rest === 'providers' ? model.cluster(group, name) : model.group(group));
    if (rest === 'resources') return { value: [...item.children].map(({ data }) => data) };
    if (method === 'DELETE') model.ledger.remove(item);
    if (method === 'PUT')
      model.ledger.update(item, { properties: { provisioningState: 'Succeeded' } });
    return item.data;
  }
}
