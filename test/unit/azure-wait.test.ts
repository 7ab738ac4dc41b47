import './ownership/instant-sleep.js';
import { expect, test } from '@jest/globals';

const { Azure } = await import('../../lib/services/azure/client.js');
const { HttpError } = await import('../../lib/services/http.js');

/** After a write, the resource goes through `states` and stays in the last. `gone` answers 404. */
function azureWith(...states: (string | undefined)[]) {
  const azure = new Azure('https://127.0.0.1', {} as any, '', new AbortController().signal);
  let hasWritten = false;
  azure.send = async (method): Promise<any> => {
    hasWritten ||= method !== 'GET';
    if (method !== 'GET' || !hasWritten) return {};
    const provisioningState = states.length > 1 ? states.shift() : states[0];
    if (provisioningState === 'gone') throw new HttpError(404, 'ResourceNotFound');
    return { properties: { provisioningState } };
  };
  return azure;
}

test.each(['Succeeded', 'Failed', 'Canceled'])('an update is awaited until %s', async (end) => {
  expect(await azureWith('Accepted', 'Updating', 'InProgress', end).update('/aks', '1')).toBe(end);
});

test('a deletion is awaited until the resource is gone', async () => {
  await expect(
    azureWith('Accepted', 'Deleted', 'gone').delete('/aks', '1'),
  ).resolves.toBeUndefined();
});

test('a resource that gives no state is not taken for deleted', async () => {
  await expect(azureWith(undefined).delete('/aks', '1')).rejects.toThrow('did not delete');
});

test('an operation that never ends is given up', async () => {
  await expect(azureWith('Deleting').delete('/aks', '1')).rejects.toThrow(
    '/aks is still Deleting after 90 minutes.',
  );
}, 30_000);
