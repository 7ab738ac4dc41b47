import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { CLUSTER_TYPE_LABEL } from '../../../lib/fleet/proposals/objects.js';
import { policiesFor } from '../../../lib/fleet/workloads/policies.js';

type Labels = Record<string, string>;

/** Kubernetes' rules for a selector, written apart from the product's. */
function selects(requirements: any[], labels: Labels): boolean {
  return requirements.every(({ key, operator, values = [] }) => {
    const holds = operator.endsWith('In') ? values.includes(labels[key]) : key in labels;
    return holds === ['In', 'Exists'].includes(operator);
  });
}

const key = fc.constantFrom('tier', 'zone', 'size');
const value = fc.constantFrom('a', 'b');
const labels = fc.dictionary(key, value);
const requirements = fc.array(
  fc.oneof(
    fc.record({ key, operator: fc.constantFrom('In', 'NotIn'), values: fc.tuple(value) }),
    fc.record({
      key,
      operator: fc.constantFrom('Exists', 'DoesNotExist'),
      values: fc.constant([]),
    }),
  ),
  { maxLength: 3 },
);
const some = <T>(one: fc.Arbitrary<T>) => fc.array(one, { minLength: 1, maxLength: 4 });
const policies = some(fc.record({ forTargets: requirements, forClusterTypes: requirements }));

test('new policies select each pair once, and none that an existing policy selects', () => {
  const property = fc.property(some(labels), some(labels), policies, (ones, others, existing) => {
    const targets = ones.map((own, at) => ({
      name: `t${at}`,
      labels: { ...own, workload: 'shop' },
    }));
    const types = others.map((own, at) => ({
      name: `c${at}`,
      labels: { ...own, [CLUSTER_TYPE_LABEL]: `c${at}` },
    }));
    const added = policiesFor(targets, types, existing as any).map(({ spec }) => ({
      forTargets: spec.deploymentTargetSelector.labelSelector?.matchExpressions ?? [],
      forClusterTypes: spec.clusterTypeSelector.labelSelector?.matchExpressions ?? [],
    }));

    for (const target of targets) {
      for (const type of types) {
        const count = (all: any[]) =>
          all.filter(
            (one) =>
              selects(one.forTargets, target.labels) && selects(one.forClusterTypes, type.labels),
          ).length;
        expect(count(added)).toBe(count(existing) > 0 ? 0 : 1);
      }
    }
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});
