/** An installation that exists only on the GitHub stand-in, for `workload list`. It must not import Jest. */
import { stringify } from 'yaml';
import { renderFile } from '../constructs/templates.js';
import type { EnvironmentPreview } from '../lib/runner.js';
import type { RepositorySetup } from './lab/github/controls.js';
import { renderFolder } from './render-folder.js';

export const [PLANE, GITOPS] = ['lab-user/plane', 'lab-user/gitops'];
export const CHAIN = ['canary', 'blue', 'amber'];
export const [OLD, NEW] = ['a'.repeat(40), 'b'.repeat(40)];

type Files = Record<string, string | null>;

export interface Outside {
  setRepository(setup: RepositorySetup): Promise<void>;
  github(method: string, path: string, body?: object): Promise<{ body: any }>;
  /** What the scheduler would commit. */
  preview(): Promise<{ environments: readonly EnvironmentPreview[] }>;
}

const object = (kind: string, metadata: object, spec: object) =>
  stringify({ apiVersion: 'scheduler.kalypso.io/v1alpha1', kind, metadata, spec });

export const targetsOf = (workload: string, commit: string, tag: string) =>
  CHAIN.map((environment) =>
    object(
      'DeploymentTarget',
      { name: `${workload}-${environment}`, labels: { workload, workspace: 'retail' } },
      {
        environment,
        manifests: {
          ...{ repo: 'https://github.com/acme/app', branch: 'main', path: './k8s', commit },
          revision: `${tag}@sha1:${commit}`,
        },
      },
    ),
  ).join('---\n');

const EVERYWHERE = object(
  'SchedulingPolicy',
  { name: 'all' },
  { deploymentTargetSelector: { labelSelector: {} }, clusterTypeSelector: { labelSelector: {} } },
);

export function installationOn({ setRepository, github, preview }: Outside) {
  const names = { controlPlane: PLANE, gitops: GITOPS };
  const commitTo = (name: string, branch: string, files: Files) =>
    setRepository({ name, branches: { [branch]: files } });
  const headOf = async (name: string, branch: string): Promise<string> =>
    (await github('GET', `/repos/${name}/git/ref/heads/${branch}`)).body.object.sha;

  async function status(environment: string, context: string, state: string, description: string) {
    const path = `/repos/${GITOPS}/statuses/${await headOf(GITOPS, environment)}`;
    await github('POST', path, { context, state, description });
  }

  /** Commits to main, and pins that commit in every environment. */
  async function promote(files: Files) {
    await commitTo(PLANE, 'main', files);
    const commit = await headOf(PLANE, 'main');
    for (const environment of CHAIN) {
      const pin = renderFile('control-plane/seed/base-repo.yaml', { ...names, commit });
      await commitTo(PLANE, environment, { 'base-repo.yaml': pin });
    }
    return commit;
  }

  /** The files of each GitOps branch that the scheduler would change. */
  async function rendered() {
    const { environments } = await preview();
    const changes = ({ files }: EnvironmentPreview): Files =>
      Object.fromEntries(files.map(({ path, content }) => [path, content ?? null]));
    return Object.fromEntries(environments.map((one) => [one.name, changes(one)]));
  }

  const reportHealthy = (member: string, environment: string) =>
    status(
      environment,
      `kalypso/member/${member}/${environment}`,
      'success',
      'reconciliation succeeded',
    );

  return {
    ...{ commitTo, promote, rendered, status, reportHealthy },

    /** Seeds both repositories, with the workload `shop` on main and a member `east` everywhere. */
    async seed() {
      const declarations = CHAIN.map((environment) => [
        `.environments/${environment}.yaml`,
        renderFile('control-plane/declaration.yaml', { ...names, environment }),
      ]);
      await commitTo(PLANE, 'main', {
        ...renderFolder('control-plane/main', names),
        ...Object.fromEntries(declarations),
        'workloads/sample.yaml': null,
        'workloads/shop.yaml': targetsOf('shop', OLD, 'v1.0.0'),
      });
      await commitTo(GITOPS, 'main', renderFolder('gitops/main', names));
      const commit = await headOf(PLANE, 'main');
      for (const [index, environment] of CHAIN.entries()) {
        const filesOf = (role: string) => ({
          ...renderFolder(`${role}/seed`, { ...names, environment, commit }),
          ...renderFolder(`${role}/environment`, { ...names, environment }),
        });
        const from = CHAIN[index - 1]?.toUpperCase();
        const link = from ? `NEXT_ENVIRONMENT_${from}` : 'FIRST_ENVIRONMENT';
        await setRepository({
          name: PLANE,
          branches: { [environment]: { ...filesOf('control-plane'), 'all.yaml': EVERYWHERE } },
          variables: { [link]: environment },
        });
        await commitTo(GITOPS, environment, filesOf('gitops'));
      }
      const registration = {
        environments: CHAIN,
        clusterType: 'default',
        healthTimeoutMinutes: 15,
      };
      await setRepository({
        name: GITOPS,
        variables: { KALYPSO_MEMBER_EAST: JSON.stringify(registration) },
      });
    },

    /** Adds copies of `shop`, as `rendered` gave it, which `east` reports healthy. */
    async addCopies(shop: Record<string, Files>, count: number) {
      const copies = Array.from({ length: count }, (_, index) => `app${index}`);
      const targets = targetsOf('shop', OLD, 'v1.0.0');
      const copied = (files: Files) =>
        Object.fromEntries(
          Object.entries(files)
            .filter(([path]) => path.includes('shop'))
            .flatMap((file) =>
              copies.map((name) => file.map((text) => text?.replaceAll('shop', name))),
            ),
        );
      await promote(copied({ 'workloads/shop.yaml': targets }));
      for (const environment of CHAIN) {
        await commitTo(GITOPS, environment, copied(shop[environment]!));
        await reportHealthy('east', environment);
      }
    },
  };
}
