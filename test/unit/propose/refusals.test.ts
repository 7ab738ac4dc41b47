import { expect, test } from '@jest/globals';
import { Branch } from '../../../lib/scheduler/model/read/branch.js';
import { baselineFaults } from '../../../lib/fleet/proposals/pod-security.js';
import { refusedObjects } from '../../../lib/fleet/proposals/admission.js';
import { POD_SECURITY_CASES } from '../../pod-security-cases.js';

const TENANT = {
  namespace: 'dev-edge-app-web',
  isAdministrator: false,
  isConfined: true,
  hasPodSecurity: true,
  ignoresNamespaces: true,
};
const PLATFORM = { ...TENANT, isAdministrator: true, isConfined: false, hasPodSecurity: false };

const object = (apiVersion: string, kind: string, spec = {}) =>
  JSON.stringify({ apiVersion, kind, metadata: { name: 'x' }, spec });
const release = (namespace: string) =>
  object('helm.toolkit.fluxcd.io/v2', 'HelmRelease', {
    serviceAccountName: 'deployer',
    chart: { spec: { sourceRef: { name: 'charts', namespace } } },
  });

function syncOf(files: Record<string, string>) {
  const entries = Object.entries(files).map(([path, text]) => [path, { type: 'text', text }]);
  return new Branch({ files: new Map(entries as any) } as any).sync('.');
}

test('the baseline is judged as the API server judges it', () => {
  for (const [pod, fault] of POD_SECURITY_CASES)
    expect(baselineFaults(pod)).toEqual(fault ? [fault] : []);
});

test('a tenant is refused what a platform service is not', () => {
  const pod = { spec: { containers: [{ securityContext: { privileged: true } }] } };
  const sync = syncOf({
    'a.yaml': object('batch/v1', 'CronJob', { jobTemplate: { spec: { template: pod } } }),
    'b.yaml': object('rbac.authorization.k8s.io/v1', 'ClusterRole'),
    'c.yaml': release('flux-system'),
    'd.yaml': object('v1', 'Namespace'),
  });
  expect(refusedObjects(sync, [TENANT])).toEqual([
    'CronJob x (privileged)',
    'ClusterRole x',
    'HelmRelease x (a reference to the namespace flux-system)',
  ]);
  expect(refusedObjects(sync, [PLATFORM])).toEqual([]);
  expect(refusedObjects(syncOf({ 'c.yaml': release(TENANT.namespace) }), [TENANT])).toEqual([]);
});

test('nobody may use a remote base', () => {
  const sync = syncOf({ 'kustomization.yaml': 'resources: [github.com/acme/base]' });
  expect(refusedObjects(sync, [PLATFORM])).toEqual(['the remote base github.com/acme/base']);
});
