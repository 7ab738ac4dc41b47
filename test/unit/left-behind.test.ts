import { expect, test } from '@jest/globals';
import { confinementGaps } from '../../lib/fleet/members/health/confinement.js';
import { leftBehind } from '../../lib/fleet/members/health/left-behind.js';

const SHOP = 'dev-edge-shop';
const ROOT = 'kalypso-east-dev';
const MEMBER = { name: 'east', environments: ['dev'], clusterType: 'edge', kubeContext: 'east' };

const appliedBy = (sync: string, name: string, labels = {}) => ({
  name,
  namespace: 'flux-system',
  labels: { 'kustomize.toolkit.fluxcd.io/name': sync, ...labels },
});
const root = (ready: string, ...namespaces: string[]) => ({
  metadata: { name: ROOT, namespace: 'flux-system' },
  status: {
    conditions: [{ type: 'Ready', status: ready }],
    inventory: { entries: namespaces.map((name) => ({ id: `_${name}__Namespace` })) },
  },
});
const target = (sync: string) => ({ metadata: appliedBy(sync, SHOP), spec: { sourceRef: {} } });
const view = (namespace: object, syncs: object[], listed: object[] = []): any => ({
  ...{ namespaces: [namespace], syncs, sources: [], deployments: [], releases: [] },
  kubernetes: { metadata: async () => listed },
});

// prettier-ignore
test.each<[string, object, object[], RegExp]>([
  ['a target that is synced', appliedBy(ROOT, SHOP), [root('True', SHOP), target(ROOT)], /^$/],
  ['a retired one', appliedBy(ROOT, SHOP), [root('True')], /is left .* namespace\/dev-edge-shop/],
  ["one of the member's earlier name", appliedBy('kalypso-old-dev', SHOP), [root('True')], /is left/],
  ["another member's", appliedBy('kalypso-west-dev', 'dev-core-shop'), [root('True')], /^$/],
  ['one that went while the member was away', appliedBy(ROOT, SHOP), [root('True'), target(ROOT)], /still runs.* kustomization\/dev-edge-shop/],
  ['one that the root has yet to take over', appliedBy(ROOT, SHOP), [root('Unknown'), target(ROOT)], /^$/],
  ['one of an environment that is no longer served', appliedBy(ROOT, SHOP), [target(ROOT)], /^$/],
])('%s', async (_, namespace, syncs, expected) => {
  const warnings = await leftBehind(view(namespace, syncs), MEMBER);
  expect(warnings.map(({ message, remedy }) => `${message} ${remedy}`).join()).toMatch(expected);
});

test('a binding that a platform service granted is named once it is a tenant', async () => {
  const gapsWith = async (labels: object) => {
    const namespace = appliedBy(ROOT, SHOP, labels);
    const seen = view(namespace, [root('True', SHOP)], [appliedBy(SHOP, 'shop-admin')]);
    return (await confinementGaps(seen, 'east', ['dev'])).map(({ remedy }) => remedy);
  };
  expect(await gapsWith({ 'kalypso-bootstrap/platform-service': 'true' })).toEqual([]);
  expect(await gapsWith({ 'pod-security.kubernetes.io/enforce': 'baseline' })).toEqual([
    expect.stringContaining('kubectl delete clusterrolebinding shop-admin'),
  ]);
});
