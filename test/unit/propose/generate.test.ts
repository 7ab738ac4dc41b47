import { describe, expect, test } from '@jest/globals';
import { parse } from 'yaml';
import { Branch } from '../../../lib/scheduler/model/read/branch.js';
import { SnapshotBuilder } from '../../../lib/scheduler/model/read/snapshot.js';
import type { KalypsoError } from '../../../lib/base/errors.js';
import type { Draft, Folder } from '../../../lib/fleet/proposals/draft.js';
import type { ProposedFile } from '../../../lib/fleet/proposals/proposal.js';
import { findWorkloadFolder, readWorkload } from '../../../lib/fleet/workloads/find.js';
import { generateWorkload } from '../../../lib/fleet/workloads/generate.js';

type Files = Record<string, string | Buffer>;

const APP = 'apiVersion: apps/v1\nkind: Deployment\nmetadata:\n  name: web\n';
const BROKEN_WORKLOAD = 'kind: Workload\napiVersion: scheduler.kalypso.io/v1alpha1\nspec: [\n';

const plain = (...folders: string[]): Files =>
  Object.fromEntries(folders.map((folder) => [`${folder}/app.yaml`, APP]));
const kustomization = (folder: string, fields: object): Files => ({
  [`${folder}/kustomization.yaml`]: JSON.stringify(fields),
});
const base = (folder: string): Files => ({
  ...plain(folder),
  ...kustomization(folder, { resources: ['app.yaml'] }),
});
const overlays = (parent: string, names: string[], fields: object = {}): Files =>
  Object.assign(
    {},
    ...names.map((name) =>
      kustomization(`${parent}/${name}`, { resources: ['../../base'], ...fields }),
    ),
  );

/** A team's branch, and a draft that reads only that. */
async function open(files: Files) {
  const builder = new SnapshotBuilder();
  for (const [file, content] of Object.entries(files))
    await builder.addFile(file, content.length, () => Buffer.from(content));
  const snapshot = builder.build('acme/shop/main');
  const drafted: ProposedFile[] = [];
  const sync = async ({ path }: Folder) => new Branch(snapshot).sync(path);
  const put = (_: unknown, file: ProposedFile) => drafted.push(file);
  const draft = { sync, syncIfAllowed: sync, put } as unknown as Draft;
  const team = { repository: { owner: 'acme', name: 'shop' }, branch: 'main', snapshot };
  return { draft, team, drafted };
}

/** The folders that dev, stage and prod deploy. */
async function deployed(files: Files, path?: string): Promise<string> {
  const { draft, team, drafted } = await open(files);
  await generateWorkload(draft, team, { path, chain: ['dev', 'stage', 'prod'], taken: [] });
  const targets: any[] = parse(drafted[0]!.after).spec.deploymentTargets;
  return targets.map(({ manifests }) => manifests.path.replace('./', '')).join(' ');
}

const refusal = (run: Promise<unknown>) =>
  run.then(
    (result) => ({ code: 'none', message: String(result), remedy: '' }),
    (error: KalypsoError) => error.problems[0]!,
  );

describe('the layout of the manifests', () => {
  const ALL = ['dev', 'stage', 'prod'];
  const OWN = 'overlays/dev overlays/stage overlays/prod';
  const HACK = plain('deploy', 'hack/dev');
  const TWO_APPS = plain('apps/cart/base', 'apps/pay/overlays/prod');

  test.each<[string, Files, string, string?]>([
    ['one folder', plain('k8s'), 'k8s k8s k8s'],
    ['an overlay each', { ...base('base'), ...overlays('overlays', ALL) }, OWN],
    ['a spare overlay', { ...base('base'), ...overlays('overlays', [...ALL, 'qa']) }, OWN],
    [
      'a spare overlay, and a base for the rest',
      { ...base('k8s/base'), ...overlays('k8s/envs', ['qa', 'prod']) },
      'k8s/base k8s/base k8s/envs/prod',
    ],
    ['a base that no overlay lists', plain('base', 'overlays/prod'), 'base base overlays/prod'],
    [
      'components, patches and a second base',
      {
        ...base('common'),
        ...kustomization('base', { resources: ['../common/'] }),
        ...overlays('overlays', ALL, {
          components: ['../../components/tls'],
          patches: [{ path: '../../patches/app.yaml' }],
        }),
        ...plain('patches', 'components/unused/patches'),
        ...kustomization('components/tls', { kind: 'Component' }),
        ...kustomization('components/unused', { kind: 'Component' }),
      },
      OWN,
    ],
    ['synonyms', plain('dev', 'staging/web', 'production'), 'dev staging production'],
    ['a folder for the first environment only', plain('k8s/dev'), 'k8s/dev k8s/dev k8s/dev'],
    ['--path past a helper', HACK, 'deploy deploy deploy', 'deploy'],
    ['--path to one application', TWO_APPS, 'apps/cart apps/cart apps/cart', 'apps/cart'],
  ])('is clear with %s', async (_, files, expected, ...path) => {
    expect(await deployed(files, ...path)).toBe(expected);
  });

  test.each<[string, Files, string[]]>([
    ['a helper named dev', HACK, ['deploy', 'hack/dev']],
    ['a helper named dev, and a base', plain('base', 'hack/dev'), ['base', 'hack/dev']],
    ["another application's base", TWO_APPS, ['apps/cart/base', 'apps/pay/overlays/prod']],
    ["two applications' overlays", plain('cart/dev', 'pay/prod'), ['cart/dev', 'pay/prod']],
    ['other names', plain('k8s/dev', 'k8s/qa', 'k8s/live'), ['k8s/dev', 'k8s/qa', 'k8s/live']],
    [
      'a second application',
      { ...base('cart/base'), ...overlays('cart/overlays', ALL), ...plain('pay') },
      ['cart/overlays/dev', 'pay'],
    ],
  ])('is refused with %s', async (_, files, folders) => {
    const { code, message, remedy } = await refusal(deployed(files));

    expect(code).toBe('WORKLOAD_UNUSABLE');
    for (const folder of folders) expect(message).toContain(folder);
    expect(remedy).toContain('--path');
  });
});

describe('the encoding of a file', () => {
  test.each<[string, string | Buffer]>([
    ['a byte-order mark', `\uFEFF${APP}`],
    ['CRLF', APP.replaceAll('\n', '\r\n')],
    ['UTF-16', Buffer.from(`\uFEFF${APP.replaceAll('\n', '\r\n')}`, 'utf16le')],
    ['JSON', JSON.stringify(parse(APP))],
  ])('hides no manifest: %s', async (_, content) => {
    expect(await deployed({ 'k8s/app.yaml': content })).toBe('k8s k8s k8s');
  });

  test('hides no broken manifest', async () => {
    const { message } = await refusal(deployed({ 'k8s/app.yaml': `\uFEFF${APP}spec: [\n` }));
    expect(message).toContain('not valid YAML');
  });

  test('hides no broken Workload', async () => {
    const text = `\uFEFF${BROKEN_WORKLOAD.replaceAll('\n', '\r\n')}`;
    const { draft, team } = await open({ 'workload/shop.yaml': text });
    expect(await findWorkloadFolder(draft, team)).toBe('workload');
  });
});

test("a refusal names the repository's root in words", async () => {
  const { draft, team } = await open({ 'shop.yaml': BROKEN_WORKLOAD });
  const refusals = await Promise.all(
    [
      deployed({ 'app.yaml': APP, 'compose.yaml': 'services: {}\n' }),
      deployed({ 'README.md': 'Soon' }, '.'),
      readWorkload(draft, { ...team, path: '.' }),
    ].map(refusal),
  );

  for (const { message } of refusals) expect(message).toMatch(/^The root of acme\/shop \w/);
});
