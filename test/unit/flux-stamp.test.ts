import { expect, test } from '@jest/globals';
import {
  obstaclesInChart,
  obstaclesInFlux,
  reportStampObstacles,
} from '../../lib/bootstrap/preflight/cluster/flux-stamp.js';
import { runCheck } from '../../lib/bootstrap/preflight/check.js';

const fields = (...names: string[]) => ({
  properties: Object.fromEntries(names.map((name) => [name, {}])),
});

test.each<[string[], string[], RegExp?]>([
  [[], ['name', 'readyExpr'], undefined],
  [[], ['name'], /older than 2.7.*whole branch/],
  [['--no-cross-namespace-refs'], ['readyExpr'], /--no-cross-namespace-refs/],
  [['--no-cross-namespace-refs=true'], ['readyExpr'], /--no-cross-namespace-refs/],
  [['--no-cross-namespace-refs=false'], ['readyExpr'], undefined],
  [['--watch-all-namespaces=false'], ['readyExpr'], /--watch-all-namespaces=true/],
  [
    ['--default-service-account=applier'],
    ['readyExpr'],
    /cluster-admin --serviceaccount prod:applier`/,
  ],
])('a Flux with %j, whose dependsOn has %j', async (args, names, words) => {
  const spec = { properties: { dependsOn: { items: fields(...names) } } };
  const versions = [{ name: 'v1', schema: { openAPIV3Schema: { properties: { spec } } } }];
  const controller = {
    metadata: { name: 'kustomize-controller' },
    spec: { template: { spec: { containers: [{ args }] } } },
  };
  const send = async (_: string, __: string, body: any) => ({
    status: { allowed: body.spec.user === 'system:serviceaccount:dev:applier' },
  });
  const flux: any = { deployments: [controller], crds: [undefined, { spec: { versions } }] };
  const found = await obstaclesInFlux({ send } as any, flux, ['dev', 'prod']);
  expect(found.map(({ message, remedy }) => `${message} ${remedy}`)).toEqual(
    words ? [expect.stringMatching(words)] : [],
  );
});

test.each([
  ['2.16.4', 1],
  ['v2.9.0', 1],
  ['2.17.0', 0],
])('the chart %s has %d obstacles', (version, count) => {
  expect(obstaclesInChart(version)).toHaveLength(count);
});

test.each([
  ['a first installation', true, false, ['FLUX_INCOMPATIBLE'], []],
  ['a running one', true, true, [], ['FLUX_CANNOT_STAMP']],
  ['a brought control plane', false, false, [], ['FLUX_CANNOT_STAMP']],
])('%s', async (_, create, isInstalled, problems, warnings) => {
  const config = { repositories: { controlPlane: 'plane', create }, github: {} };
  const context: any = { config, state: { has: () => isInstalled } };
  const result = await runCheck(reportStampObstacles(context, obstaclesInChart('2.16.4')));
  const codes = [result.problems, result.warnings].map((all) => all.map(({ code }) => code));
  expect(codes).toEqual([problems, warnings]);
});
