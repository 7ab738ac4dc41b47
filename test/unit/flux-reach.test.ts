import { expect, test } from '@jest/globals';
import { checkFluxReach } from '../../lib/bootstrap/preflight/cluster/flux-reach.js';
import { runCheck } from '../../lib/bootstrap/preflight/check.js';

test.each([
  ['gitops', ['--watch-all-namespaces=false'], 2],
  ['gitops', ['--watch-all-namespaces=true'], 0],
  ['gitops', [], 0],
  ['flux-system', ['--watch-all-namespaces=false'], 0],
])('controllers in %s with %j give %d problems', async (namespace, args, count) => {
  const deployments = ['source-controller', 'kustomize-controller'].map((name) => ({
    metadata: { name, namespace },
    spec: { template: { spec: { containers: [{ args }] } } },
  }));
  const result = await runCheck(checkFluxReach({} as any, deployments as any));
  expect(result.problems.map(({ code }) => code)).toEqual(Array(count).fill('FLUX_INCOMPATIBLE'));
});
