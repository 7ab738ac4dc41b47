/** What the seeded templates render for a chart, encrypted Secrets and a platform service. */
import { expect, test } from '@jest/globals';
import { parseAllDocuments } from 'yaml';
import { ENCRYPTED_SECRET, folderOf, PLATFORM_LABELS, type Target } from '../../targets.js';
import { clusterType, filesOf, plane, policy, template, writeFiles } from './plane.js';
import { previewIn, scratchFolders } from './support.js';

const scratch = scratchFolders();

function rendered(target: Target) {
  const documents = Object.values(folderOf('shop', target)).flatMap((one) =>
    parseAllDocuments(one),
  );
  return Object.fromEntries(documents.map((one) => [one.get('kind'), one.toJS()]));
}

test("a chart runs as the target's account, with the chart's values under the target's", () => {
  const manifests = { type: 'helm', path: './chart', values: 'a.yaml, b: c.yaml' };
  const { HelmRelease, Kustomization, ConfigMap } = rendered({ manifests });
  const home = 'dev-small-shop-web';

  expect(Kustomization).toBeUndefined();
  expect(ConfigMap.data).toEqual({});
  expect(HelmRelease.spec).toMatchObject({
    serviceAccountName: home,
    targetNamespace: home,
    storageNamespace: home,
    chart: { spec: { valuesFiles: ['chart/values.yaml', 'a.yaml', 'b: c.yaml'] } },
  });
  const argo = rendered({ manifests, reconciler: 'argocd' }).Application.spec.source;
  expect(argo.helm).toEqual({ releaseName: 'shop', valueFiles: ['/a.yaml', '/b: c.yaml'] });
});

test('each workspace has a key of its own in each environment', () => {
  const keys = [{}, { environment: 'prod' }, { workspace: 'Team' }, { workspace: '' }].map(
    (one) =>
      rendered({ ...one, manifests: { decryption: 'sops' } }).Kustomization.spec.decryption
        .secretRef.name,
  );
  expect(keys.slice(0, 2)).toEqual(['sops-dev-team', 'sops-prod-team']);
  expect(new Set(keys.filter((key) => /^[a-z0-9.-]+\w$/.test(key))).size).toBe(4);
});

test.each<Target>([{ reconciler: 'argocd' }, { manifests: { type: 'helm' } }])(
  'a template fails where it cannot decrypt, %j',
  (target) => {
    const manifests = { ...target.manifests, decryption: 'sops' };
    expect(() => rendered({ ...target, manifests })).toThrow('cannot decrypt');
  },
);

test.each(['flux', 'argocd'])(
  "%s takes the platform label from main, and not from a team's folder",
  (reconciler) => {
    const ours = rendered({ reconciler, labels: PLATFORM_LABELS });
    const labels = { ...PLATFORM_LABELS, 'kustomize.toolkit.fluxcd.io/name': 'dev-team' };

    expect(ours.Namespace.metadata.labels).toMatchObject(PLATFORM_LABELS);
    expect(ours.Kustomization?.spec.targetNamespace).toBeUndefined();
    expect(ours.ConfigMap.data).toEqual({});
    expect(rendered({ reconciler, labels })).toEqual(rendered({ reconciler }));
  },
);

test('a preview finds plain Secrets, ciphertext that nothing decrypts, and names that members refuse', async () => {
  const cwd = scratch();
  const secret = JSON.parse(ENCRYPTED_SECRET);
  const plain = { ...secret, sops: undefined, metadata: { name: 'a' }, stringData: { a: 'b' } };
  const namespace = 'apiVersion: v1\nkind: Namespace\nmetadata: { name: {{ .Namespace }} }\n';
  const files = filesOf(
    plane('dev', {
      own: [clusterType('edge.eu'), policy('all'), secret, plain],
      main: [template('name', [namespace]), template('config', [''])],
    }),
  );
  writeFiles(`${cwd}/app`, { 'secret.yaml': ENCRYPTED_SECRET });

  const { findings } = await previewIn(cwd, files, {
    source: ['acme/gitops=gitops', 'acme/app=app'],
  });

  expect(findings.map(({ rule, file }) => `${rule} ${file}`)).toEqual(
    expect.arrayContaining([
      'target-name workload-app.yaml',
      'secret-plain secret-a.yaml',
      'secret-encrypted secret-database.yaml',
      'secret-encrypted workload-app.yaml',
    ]),
  );
});
