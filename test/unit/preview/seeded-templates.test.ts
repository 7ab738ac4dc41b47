import { createHash } from 'node:crypto';
import { describe, expect, test } from '@jest/globals';
import { parse, parseAllDocuments } from 'yaml';
import { previewMarkdown, previewText } from '../../../lib/scheduler/text/preview.js';
import { renderFolder } from '../../render-folder.js';
import { clusterType, configMap, filesOf, plane, policy, target, workload } from './plane.js';
import { located, previewIn, scratchFolders } from './support.js';

const scratch = scratchFolders();
const SEEDED = renderFolder('control-plane/main', { controlPlane: 'a/b', gitops: 'a/c' });
const FOLDER = 'edge/app-web';

function seeded({
  administrators = '',
  reconciler = 'flux',
  config = {},
  manifests = {},
  restarts = 0,
} = {}) {
  const templates = [reconciler, 'namespace', 'config'].map((name) =>
    parse(
      SEEDED[`templates/${name}.yaml`]!.replace(
        ':= list -}}',
        `:= list ${administrators} -}}`,
      ).replace('restarts := 0', `restarts := ${restarts}`),
    ),
  );
  const type = clusterType('edge', {}, { reconciler, namespaceService: 'namespace' });
  const web = target('web', 'dev', {
    manifests: { repo: 'https://github.com/acme/app', ...manifests },
  });
  return plane('dev', {
    main: templates,
    own: [type, policy('all'), configMap('values', { SIZE: 'small', ...config })],
    teams: { team: [workload('app', [web])] },
  });
}

async function rendered(options: Parameters<typeof seeded>[0] = {}) {
  const { environments } = await previewIn(scratch(), filesOf(seeded(options)));
  return Object.fromEntries(environments[0]!.files.map(({ path, content }) => [path, content!]));
}

async function rightsIn(options: Parameters<typeof seeded>[0]) {
  const files = await rendered(options);
  return {
    level: parse(files[`${FOLDER}/namespace.yaml`]!).metadata.labels[
      'pod-security.kubernetes.io/enforce'
    ],
    account: /serviceAccountName: "(.*)"/.exec(files[`${FOLDER}/reconciler.yaml`]!)?.[1],
    keys: Object.keys(parse(files[`${FOLDER}/platform-config.yaml`]!).data),
  };
}

test('the one list of administrators decides both the account and Pod Security', async () => {
  const tenant = { level: 'baseline', account: 'dev-edge-app-web', keys: ['SIZE'] };
  expect(await rightsIn({ administrators: '"other"' })).toEqual(tenant);
  expect(await rightsIn({ administrators: '"team"' })).toEqual({
    account: 'kustomize-controller',
    keys: ['SIZE'],
  });
});

test.each(['flux', 'argocd'])(
  'no configuration makes a platform service of %s',
  async (reconciler) => {
    const rights = await rightsIn({ reconciler, config: { kalypsoPlatformService: 'true' } });
    expect(rights.level).toBe('baseline');
    expect(rights.account).not.toBe('kustomize-controller');
  },
);

test.each([
  ['flux', 'path'],
  ['flux', 'branch'],
  ['argocd', 'repo'],
])('%s refuses template text in manifests.%s', async (reconciler, key) => {
  const manifests = { [key]: '{{ .Environment }}' };
  const { findings } = await previewIn(scratch(), filesOf(seeded({ reconciler, manifests })));
  expect(located(findings)).toEqual([expect.stringMatching(/^error template-render/)]);
  expect(findings[0]!.message).toContain(`manifests.${key} of the deployment target holds`);
});

const COMMIT = '1234567'.padEnd(40, '0');

async function reconcilerOf(options: Parameters<typeof seeded>[0]) {
  const text = (await rendered(options))[`${FOLDER}/reconciler.yaml`]!;
  return Object.fromEntries(
    parseAllDocuments(text).map((document) => [document.get('kind'), document.toJS()]),
  );
}

test('a commit is fetched by a source of its own, and a branch keeps the name that it had', async () => {
  const following = await reconcilerOf({});
  const pinned = await reconcilerOf({ manifests: { commit: COMMIT } });
  const digest = createHash('sha256').update('https://github.com/acme/app main').digest('hex');

  expect(following.GitRepository.metadata.name).toBe(`dev-edge-app-web-${digest.slice(0, 8)}`);
  expect(following.GitRepository.spec.ref).toEqual({ branch: 'main' });
  expect(pinned.GitRepository.spec.ref).toEqual({ branch: 'main', commit: COMMIT });
  expect(pinned.GitRepository.metadata.name).not.toBe(following.GitRepository.metadata.name);
  expect(pinned.Kustomization.spec.sourceRef.name).toBe(pinned.GitRepository.metadata.name);
  const argo = await reconcilerOf({ reconciler: 'argocd', manifests: { commit: COMMIT } });
  expect(argo.Application.spec.source.targetRevision).toBe(COMMIT);
});

test('a changed Job is replaced, unless its team has said otherwise', async () => {
  const { patches } = (await reconcilerOf({})).Kustomization.spec;
  expect(patches).toContainEqual({
    target: {
      group: 'batch',
      kind: 'Job',
      annotationSelector: '!kustomize.toolkit.fluxcd.io/force',
    },
    patch: expect.stringContaining('kustomize.toolkit.fluxcd.io/force: enabled'),
  });
});

test("pod templates change with the target's configuration or the counter of restarts, and with nothing else", async () => {
  const patchOf = async (options: Parameters<typeof seeded>[0]) =>
    parse((await reconcilerOf(options)).Kustomization.spec.patches.at(-1).patch).spec.template;
  const first = await patchOf({});

  expect(await patchOf({ manifests: { commit: COMMIT }, administrators: '"team"' })).toEqual(first);
  expect(await patchOf({ config: { SIZE: 'large' } })).not.toEqual(first);
  expect(await patchOf({ restarts: 1 })).not.toEqual(first);
  const config = { PATH: '{{ .Manifests.path }}' };
  expect(await patchOf({ config, manifests: { path: 'a' } })).not.toEqual(
    await patchOf({ config, manifests: { path: 'b' } }),
  );
});

test('a preview says which target stops where, and whether its data stays', async () => {
  const gitops = { ...(await rendered()), 'edge/old-web/namespace.yaml': 'kind: Namespace\n' };
  const retired = { ...seeded(), teams: { team: [workload('app', [target('renamed', 'dev')])] } };

  const result = await previewIn(scratch(), filesOf(retired), {}, gitops);

  expect(result.environments[0]!.stops).toEqual([
    { target: 'app-web', clusterType: 'edge', keepsData: true, losesClusterType: false },
    { target: 'old-web', clusterType: 'edge', keepsData: false, losesClusterType: false },
  ]);
  expect(previewText(result).replaceAll('\n', ' ')).toMatch(
    /app-web stops on the edge clusters of dev\. Its namespace and volume claims stay\. old-web stops .* may be deleted/,
  );
  expect(previewMarkdown(result)).toContain('- `app-web` stops on the `edge` clusters of `dev`.');
});

test('a preview promises nothing for the data of a target that Argo CD deploys', async () => {
  const gitops = await rendered({ reconciler: 'argocd' });
  const retired = filesOf({ ...seeded({ reconciler: 'argocd' }), teams: {} });
  const { environments } = await previewIn(scratch(), retired, {}, gitops);
  expect(environments[0]!.stops).toMatchObject([{ target: 'app-web', keepsData: false }]);
});

describe('a hold', () => {
  const EARLIER = 'abcdef0'.padEnd(40, '1');
  const config = { [`kalypsoHold-${COMMIT}`]: `v1@sha1:${EARLIER}` };
  const released = { commit: COMMIT, revision: `v2@sha1:${COMMIT}` };

  test('renders what the earlier release did, and hides itself from the pods', async () => {
    const held = await rendered({ config, manifests: released });
    const earlier = await rendered({
      manifests: { commit: EARLIER, revision: `v1@sha1:${EARLIER}` },
    });
    const file = `${FOLDER}/reconciler.yaml`;

    expect(held[file]).toContain(`kalypso-bootstrap/held-from: "${COMMIT}"`);
    expect({ ...held, [file]: held[file]!.replace(/.*held-from.*\n/, '') }).toEqual(earlier);
    const argo = await reconcilerOf({ reconciler: 'argocd', config, manifests: released });
    expect(argo.Application.spec.source.targetRevision).toBe(EARLIER);
  });

  test.each([{ commit: 'f'.repeat(40) }, { ...released, attempt: '2' }])(
    'has no effect on the next release, %j',
    async (manifests) => {
      expect(await rendered({ config, manifests })).toEqual(await rendered({ manifests }));
    },
  );
});

test('a tag is shown only beside the commit that it was released with', async () => {
  const annotationsOf = async (commit: string) =>
    (await reconcilerOf({ manifests: { commit, revision: `v2@sha1:${COMMIT}` } })).GitRepository
      .metadata.annotations;

  expect(await annotationsOf(COMMIT)).toEqual({
    'kalypso-bootstrap/revision': `v2@sha1:${COMMIT}`,
  });
  expect(await annotationsOf('f'.repeat(40))).toBeUndefined();
});
