import { describe, expect, test } from '@jest/globals';
import { plantBystanders } from './bystanders.js';
import {
  cdktf,
  ON_CONTEXT,
  readWorkFile,
  report,
  sharedLab,
  succeed,
  terraform,
  writesDuring,
} from './support.js';

describe('built by cdktf deploy', () => {
  const lab = sharedLab();
  const name = 'lab-org/kalypso-control-plane';

  test('the runner then plans no change', async () => {
    await succeed(lab, `init ${ON_CONTEXT} --org lab-org`);
    expect(lab.requests()).toEqual([]);
    const deployed = await cdktf(lab, ['deploy', '--auto-approve', '--no-color']);
    expect(deployed.all).toContain('Apply complete!');
    const writes = await writesDuring(lab, async () => {
      expect(await report(lab, 'up')).toMatchObject({ exitCode: 0, changed: false });
    });
    expect(writes).toEqual([]);
  });

  test("neither the runner nor plain Terraform undoes the team's edits, deletions and re-additions", async () => {
    const push = (branch: string, changes: Record<string, string | null>) =>
      lab.setRepository({ name, branches: { [branch]: changes } });
    const both = () =>
      writesDuring(lab, async () => {
        expect((await terraform(lab, 'apply', '-auto-approve')).all).toContain('Apply complete!');
        expect(await report(lab, 'up')).toMatchObject({ exitCode: 0, changed: false });
      });
    const main = await lab.files({ repository: name, branch: 'main' });
    const dev = await lab.files({ repository: name, branch: 'dev' });
    await push('main', { 'README.md': 'Ours now\n', 'templates/argocd.yaml': null });
    const head = (await lab.snapshot()).github[name]!.refs['refs/heads/main']!;
    await push('dev', {
      'base-repo.yaml': dev['base-repo.yaml']!.replace(/[0-9a-f]{40}/, head),
      'README.md': null,
    });
    await lab.github('DELETE', `/repos/${name}/git/refs/heads/kalypso/seed`);
    expect(await both()).toEqual([]);

    await push('main', { 'templates/argocd.yaml': `# Ours\n${main['templates/argocd.yaml']}` });
    const before = await lab.snapshot();
    expect(await both()).toEqual([]);
    expect((await lab.snapshot()).github).toEqual(before.github);
  });

  test("a cluster by context needs neither Azure's provider nor its SDK", async () => {
    const { stderr } = await succeed(lab, 'plan', { env: { NODE_DEBUG: 'module,esm' } });
    expect(stderr).toContain('@cdktf/provider-helm');
    expect(/@azure\/|provider-azurerm/.exec(stderr)?.[0]).toBeUndefined();
    expect(await readWorkFile(lab, '.kalypso/kalypso/stack/.terraform.lock.hcl')).not.toContain(
      'azurerm',
    );
  });

  test('plain terraform destroy refuses', async () => {
    const writes = await writesDuring(lab, async () => {
      expect((await terraform(lab, 'destroy', '-auto-approve')).all).toContain('prevent_destroy');
    });
    expect(writes).toEqual([]);
  });

  test('plan --detailed-exitcode exits 5 on drift, which up mends', async () => {
    await lab.github('DELETE', '/repos/lab-org/kalypso-gitops/labels/promoted');
    const drift = await report(lab, 'plan --detailed-exitcode');
    expect(drift).toMatchObject({
      exitCode: 5,
      changes: [{ action: 'create', description: 'label promoted in lab-org/kalypso-gitops' }],
    });
    expect(await writesDuring(lab, () => succeed(lab, 'up'))).toEqual([
      'POST /repos/lab-org/kalypso-gitops/labels',
    ]);
  });

  test("a sync that fails exits 4 with the controller's message", async () => {
    await lab.setRepository({
      name,
      branches: { dev: { 'notes.yaml': 'this: is no manifest\n' } },
    });
    const result = await report(lab, 'up');
    expect(result).toMatchObject({ exitCode: 4, errors: ['UNHEALTHY'] });
    expect(result.said).toMatch(/dev: sync is not working\. Kustomization dev: .*notes\.yaml/s);
    const status = await report(lab, 'status');
    expect(status).toMatchObject({ exitCode: 4, healthy: false });
    expect(status.links.map(({ id, state }: any) => `${id} ${state}`)).toEqual([
      'cluster ok',
      'flux ok',
      'scheduler ok',
      'control-plane ok',
      'repositories ok',
      'actions ok',
      'dev:promotion ok',
      'dev:sync failed',
    ]);
  });

  test("destroy keeps other people's syncs and data, and the Flux that they need", async () => {
    const input = `
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: { name: dev-apps, namespace: flux-system }
spec: { interval: 1m, prune: true, suspend: true, targetNamespace: dev, sourceRef: { kind: GitRepository, name: apps } }
---
apiVersion: v1
kind: Secret
metadata:
  name: database
  namespace: dev
  ownerReferences: [{ apiVersion: example.com/v1, kind: Database, name: shop, uid: "1" }]
`;
    await lab.run({ input })`kubectl apply --filename -`;
    const inside = [name, 'lab-org/kalypso-gitops'];
    const expectBystandersUnchanged = await plantBystanders(lab, { inside });
    const { kept } = await report(lab, 'destroy --yes');
    await expectBystandersUnchanged();
    expect(kept).toEqual(
      expect.arrayContaining([
        'Helm release flux: Flux also syncs dev-apps',
        expect.stringMatching(/^namespace dev: nothing proves/),
      ]),
    );
    const standing = Object.keys((await lab.snapshot()).cluster);
    expect(standing).toEqual(
      expect.arrayContaining([
        'Kustomization/flux-system/dev-apps',
        'Secret/dev/database',
        'Deployment/flux-system/source-controller',
      ]),
    );
    expect(standing).not.toContain('Namespace/kalypso-system');
  });
});
