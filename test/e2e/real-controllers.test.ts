import { describe, expect, test } from '@jest/globals';
import { parseAllDocuments } from 'yaml';
import { chainOf, TRACKING_FILE } from '../lab/chain.js';
import { eventually } from '../lab/eventually.js';
import {
  DEPLOYMENTS,
  GIT_REPOSITORIES,
  KUSTOMIZATIONS,
  NAMESPACES,
  pathIn,
} from '../lab/kubernetes/client.js';
import { controllersIn } from '../lab/kubernetes/real-controllers.js';
import { givenFolder } from '../lab/lab.js';
import { isStamped } from '../lab/stamp.js';
import { readFiles } from '../unit/preview/plane.js';
import { commandsUnder, paste } from './pages.js';
import { ON_CONTEXT, readWorkFile, report, sharedLab, succeed } from './support.js';

const SAMPLE = 'default/sample-web';
const binaries = givenFolder('LAB_CONTROLLERS');
const real = binaries ? controllersIn(binaries) : [];
// Only the real scheduler opens pull requests.
const canRun = real.includes('kalypso-scheduler');
const title = canRun
  ? `with the real ${real.join(', ')}`
  : 'with real controllers (needs kalypso-scheduler in LAB_CONTROLLERS)';

const objectsIn = (text = '') => parseAllDocuments(text).map((document) => document.toJS());

(canRun ? describe : describe.skip)(title, () => {
  const lab = sharedLab();
  const chain = chainOf(lab, 'lab-org');

  /** Waits for the open pull request that carries `commit` and the sample to an environment. */
  function proposal(environment: string, commit: string) {
    return eventually(async () => {
      const pulls = await chain.github('GET', `${chain.gitops}/pulls?base=${environment}`);
      expect(pulls).toMatchObject([{ labels: [{ name: 'promoted' }] }]);
      const files = await lab.files({ repository: chain.gitops, branch: pulls[0].head.ref });
      expect(files[TRACKING_FILE]).toBe(commit);
      expect(Object.keys(files)).toContain(`${SAMPLE}/reconciler.yaml`);
      const pinned = await lab.files({ repository: chain.controlPlane, branch: environment });
      // Only a pin by cd.yaml asks for a stamp.
      if (pinned['promotion.yaml']?.includes(`${commit} to ${environment},`))
        expect(isStamped(files, commit)).toBe(true);
      return { number: pulls[0].number as number, url: pulls[0].html_url as string, files };
    }, 120);
  }

  const currentProposal = async (environment: string) =>
    proposal(environment, await chain.pin(environment));

  async function expectWorkflowsToPass(): Promise<void> {
    expect((await lab.workflowRuns()).filter(({ status }) => status !== 'success')).toEqual([]);
  }

  async function merge({ number }: { number: number }): Promise<void> {
    await chain.merge(number);
    await expectWorkflowsToPass();
  }

  /** Waits for `status` to call every link sound, and returns the links by id. */
  function healthyLinks() {
    return eventually(async () => {
      const { exitCode, said, links } = await report(lab, 'status');
      // `said` is on both sides, so that a failure shows it.
      expect({ exitCode, said }).toEqual({ exitCode: 0, said });
      return Object.fromEntries(links.map((link: any) => [link.id, link]));
    });
  }

  /** Waits for `status` to name this link as the first broken one, with the controller's words. */
  function expectBroken(id: string, words: string) {
    return eventually(async () => {
      const { exitCode, links } = await report(lab, 'status');
      const first = links.find(({ state }: any) => state !== 'ok' && state !== 'waiting');
      expect(first).toMatchObject({ id, state: 'failed', message: expect.stringContaining(words) });
      expect(exitCode).toBe(4);
    });
  }

  const follow = async (heading: string) =>
    paste(lab, commandsUnder(await readWorkFile(lab, 'KALYPSO.md'), heading));

  const names = async (collection: string) =>
    (await lab.kubernetes.list(collection)).map(({ metadata }) => metadata.name as string);

  /** The API server, with Flux's published CRDs, is the judge of what the templates render. */
  async function expectSample(environment: string, files: Record<string, string>): Promise<void> {
    const name = `${environment}-default-sample-web`;
    const [namespace, config, reconciler] = ['namespace', 'platform-config', 'reconciler'].map(
      (file) => objectsIn(files[`${SAMPLE}/${file}.yaml`]),
    );
    expect(namespace).toMatchObject([{ kind: 'Namespace', metadata: { name } }]);
    expect(config).toMatchObject([
      { metadata: { namespace: name }, data: { GREETING: `Hello from ${environment}` } },
    ]);
    expect(reconciler).toMatchObject([
      { kind: 'ServiceAccount', metadata: { name } },
      { kind: 'RoleBinding', metadata: { namespace: name } },
      { kind: 'GitRepository', spec: { url: `https://github.com/${chain.controlPlane}` } },
      { kind: 'Kustomization', spec: { path: './manifests', targetNamespace: name } },
    ]);
    // A dry run cannot put the RoleBinding into a namespace that does not exist yet.
    for (const object of [...namespace!, ...reconciler!.filter((one) => !one.roleRef)]) {
      await lab.kubernetes.apply(object, { dryRun: true });
    }
  }

  test("up leads to a pull request with the sample's three manifests", async () => {
    lab.enableWorkflows();
    // The scheduler names a branch by the second, so two environments would share one if GitHub
    // were as quick as the stand-in.
    lab.fault({ service: 'github', method: 'POST', path: '/pulls$', delayMs: 1000 });
    const up = await report(lab, `up ${ON_CONTEXT} --org lab-org --environments dev,stage`);
    expect(up).toMatchObject({ exitCode: 0, errors: [] });
    const [dev, stage] = [await currentProposal('dev'), await currentProposal('stage')];
    await expectSample('dev', dev.files);
    await expectSample('stage', stage.files);
    expect(up.pullRequest).toBe(dev.url);
    expect(await healthyLinks()).toMatchObject({
      'dev:assignments': { state: 'ok', message: '1 assignment' },
      'dev:pull-request': { url: dev.url },
      'stage:pull-request': { url: stage.url },
    });
  });

  test('preview writes the files of those pull requests', async () => {
    await succeed(lab, 'preview --out previewed');
    const generated = (files: object) =>
      Object.entries(files).filter(
        ([path]) => !/README\.md$|^\.github\/workflows|^kalypso-promotion\//.test(path),
      );
    for (const environment of ['dev', 'stage']) {
      const { files } = await currentProposal(environment);
      expect(generated(readFiles(`${lab.dir}/previewed/${environment}`))).toEqual(generated(files));
    }
  });

  test("the manual's first workload merges it and deploys the sample", async () => {
    await follow('A first workload');
    const sample = pathIn(DEPLOYMENTS, { namespace: 'dev-default-sample-web', name: 'sample' });
    expect(await lab.kubernetes.get(sample)).toMatchObject({ status: { availableReplicas: 1 } });
    expect((await healthyLinks())['dev:pull-request']).not.toHaveProperty('url');
  });

  test('each merge reports success on the pinned commit', async () => {
    const commit = await chain.pin('dev');
    await expectWorkflowsToPass();
    expect(await chain.states(commit)).toEqual({ dev: 'success', stage: 'pending' });
    await merge(await proposal('stage', commit));
    expect(await chain.states(commit)).toEqual({ dev: 'success', stage: 'success' });
  });

  test('a changed template reaches dev, and stage only after the merge', async () => {
    const path = 'templates/namespace.yaml';
    const main = await lab.files({ repository: chain.controlPlane, branch: 'main' });
    const seeded = await chain.pin('stage');
    const commit = await chain.push({
      [path]: main[path]!.replace(/^( +)labels:\n/m, '$&$1  tier: gold\n'),
    });
    await expectWorkflowsToPass();
    expect(await chain.pin('stage')).toBe(seeded);

    for (const environment of ['dev', 'stage']) {
      const pull = await proposal(environment, commit);
      expect(pull.files[`${SAMPLE}/namespace.yaml`]).toContain('tier: gold');
      await merge(pull);
    }
    expect(await chain.states(commit)).toEqual({ dev: 'success', stage: 'success' });
  });

  test('env add gives the new environment its own pull request', async () => {
    const added = await report(lab, 'env add prod');
    expect(added).toMatchObject({ exitCode: 0, errors: [] });
    const { files, url } = await proposal('prod', await chain.pin('stage'));
    expect(added.pullRequest).toBe(url);
    await expectSample('prod', files);
    expect(files[`${SAMPLE}/namespace.yaml`]).toContain('tier: gold');
  });

  test('a commit that changes no manifest travels the longer chain', async () => {
    const commit = await chain.push({ 'NOTES.md': 'No manifest changes.' });
    for (const environment of ['dev', 'stage', 'prod']) {
      await merge(await proposal(environment, commit));
    }
    expect(await chain.states(commit)).toEqual({
      dev: 'success',
      stage: 'success',
      prod: 'success',
    });
  });

  test('status names a file that Flux cannot read', async () => {
    await chain.push({ 'broken.yaml': 'kind: [' }, 'stage');
    await expectBroken('stage:sync', 'broken.yaml');
    await chain.push({ 'broken.yaml': null }, 'stage');
    await healthyLinks();
  });

  test('status names a template that the scheduler cannot find', async () => {
    const files = await lab.files({ repository: chain.controlPlane, branch: 'prod' });
    const edge = files['cluster-types/default.yaml']!.replace('name: default', 'name: edge');
    const path = 'cluster-types/edge.yaml';
    await chain.push({ [path]: edge.replace('reconciler: flux', 'reconciler: absent') }, 'prod');
    await expectBroken('prod:assignments', '"absent" not found');
    await chain.push({ [path]: null }, 'prod');
    await healthyLinks();
  });

  test('status names a revoked token, and up with a new one brings pull requests back', async () => {
    lab.revokeToken(lab.env.KALYPSO_SCHEDULER_TOKEN);
    await expectBroken('control-plane', 'authentication required');
    lab.env.KALYPSO_SCHEDULER_TOKEN = lab.addToken({ scopes: ['repo'] });
    await succeed(lab, 'up');

    const path = 'configs/default.yaml';
    const files = await lab.files({ repository: chain.controlPlane, branch: 'dev' });
    await chain.push({ [path]: files[path]!.replace('Hello', 'Welcome') }, 'dev');
    await eventually(async () => {
      const [pull] = await chain.github('GET', `${chain.gitops}/pulls?base=dev`);
      expect(pull.labels).toEqual([]);
      const proposed = await lab.files({ repository: chain.gitops, branch: pull.head.ref });
      expect(proposed[`${SAMPLE}/platform-config.yaml`]).toContain('Welcome from dev');
    });
  });

  test('up restores a deleted sync of main, and with it the environments that Flux pruned', async () => {
    await lab.run`kubectl --namespace flux-system delete kustomization control-plane`;
    await eventually(async () => expect(await names(GIT_REPOSITORIES)).not.toContain('dev'));
    expect((await report(lab, 'status')).said).toMatch(
      /control-plane does not exist.*up` restores/s,
    );
    await succeed(lab, 'up');
    await healthyLinks();
  });

  test("a restart of the scheduler restores an environment's deleted source", async () => {
    await lab.run`kubectl --namespace flux-system delete gitrepository dev`;
    const { said } = await report(lab, 'status');
    const [, remedy = ''] = /deleted the object, run `([^`]+)`/.exec(said) ?? [];
    expect(remedy).toContain('rollout restart');
    await lab.run`sh -c ${remedy}`;
    await healthyLinks();
  });

  test('an ephemeral environment gets a pull request, and goes without a trace', async () => {
    await succeed(lab, 'env add pr1 --ephemeral --from stage');
    await expectSample('pr1', (await currentProposal('pr1')).files);
    await succeed(lab, 'env remove pr1 --yes');
    const objects = await Promise.all([NAMESPACES, GIT_REPOSITORIES, KUSTOMIZATIONS].map(names));
    expect(objects.flat().filter((name) => name.startsWith('pr1'))).toEqual([]);
    for (const repository of [chain.controlPlane, chain.gitops]) {
      await expect(lab.files({ repository, branch: 'pr1' })).rejects.toThrow('has no branch');
    }
    await healthyLinks();
  });

  test('destroy leaves no namespace and no Flux, and proposes nothing on its way', async () => {
    const pulls = () => chain.github('GET', `${chain.gitops}/pulls?state=all&per_page=100`);
    const before = (await pulls()).length;
    await follow('Tearing down');
    await eventually(async () => {
      const left = (await names(NAMESPACES)).filter((name) => !name.startsWith('kube-'));
      expect(left).toEqual(['default']);
    });
    const objects = await Promise.all([DEPLOYMENTS, GIT_REPOSITORIES, KUSTOMIZATIONS].map(names));
    expect(objects.flat()).toEqual([]);
    expect(await pulls()).toHaveLength(before);
  });
});
