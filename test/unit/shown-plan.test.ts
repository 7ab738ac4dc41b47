import { expect, test } from '@jest/globals';
import { changedSettings, resourceChanges } from '../../lib/services/terraform/shown-plan.js';

test('a plan gives the names of changed settings, also inside a block, and never a value', () => {
  const before = {
    name: 'aks',
    fqdn: 'old',
    tags: {},
    pool: [{ count: 3, size: 'small' }],
    set: [{ value: 'secret-1' }],
  };
  const after = {
    name: 'aks',
    tags: { team: 'a' },
    pool: [{ count: 5, size: 'small' }],
    set: [{ value: 'secret-2' }],
  };
  const plan = JSON.stringify({
    resource_changes: [{ address: 'one', change: { before, after } }],
  });
  const changes = resourceChanges([{ address: 'one', action: 'update' }], plan);
  expect(changes.map(changedSettings)).toEqual([['tags', 'pool.count', 'set.value']]);
});
