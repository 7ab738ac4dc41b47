/** An installation's repositories on the lab's GitHub, in which a test moves commits along by itself. */
import { expect } from '@jest/globals';
import { stringify } from 'yaml';
import { renderFile } from '../../../constructs/templates.js';
import { renderFolder } from '../../render-folder.js';
import { outside, succeed } from '../ownership/checking.js';

export const [PLANE, GITOPS] = ['lab-user/plane', 'lab-user/gitops'];
type Files = Record<string, string | null>;

export async function github(method: string, path: string, body?: object): Promise<any> {
  const { GITHUB_API_URL, GITHUB_TOKEN } = outside.world.env;
  const headers = { authorization: `Bearer ${GITHUB_TOKEN}`, 'content-type': 'application/json' };
  const request = { method, headers, body: JSON.stringify(body) };
  const reply = await fetch(`${GITHUB_API_URL}/repos/${path}`, request);
  expect({ path, ok: reply.ok }).toEqual({ path, ok: true });
  return reply.json();
}

export const filesOn = (branch: string, repository = PLANE): Promise<Record<string, string>> =>
  outside.files({ repository, branch });

export const headOf = async (repository: string, branch: string): Promise<string> =>
  (await github('GET', `${repository}/git/ref/heads/${branch}`)).object.sha;

export async function push(name: string, branch: string, files: Files): Promise<string> {
  await outside.setRepository({ name, branches: { [branch]: files } });
  return headOf(name, branch);
}

export const object = (kind: string, name: string, spec: object, labels?: object) =>
  stringify({
    apiVersion: 'scheduler.kalypso.io/v1alpha1',
    kind,
    metadata: { name, labels },
    spec,
  });

export const app = (image: string) => ({
  'k8s/app.yaml': stringify({
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name: 'web' },
    spec: { template: { spec: { containers: [{ name: 'web', image }] } } },
  }),
});

/** The seeded files, without the sample, which needs kubectl. */
export async function install(environments: string[]): Promise<void> {
  const names = { controlPlane: PLANE, gitops: GITOPS };
  const declarations = environments.map((environment) => [
    `.environments/${environment}.yaml`,
    renderFile('control-plane/declaration.yaml', { ...names, environment }),
  ]);
  const seeded = (folder: string, values: object) =>
    Object.fromEntries(
      Object.entries(renderFolder(folder, { ...names, ...values })).filter(
        ([path]) => !path.endsWith('sample.yaml'),
      ),
    );
  const main = { ...seeded('control-plane/main', {}), ...Object.fromEntries(declarations) };
  const commit = await push(PLANE, 'main', main);
  for (const environment of environments) {
    await push(PLANE, environment, {
      ...seeded('control-plane/seed', { environment, commit }),
      ...seeded('control-plane/environment', { environment, commit }),
    });
    await push(GITOPS, environment, { 'README.md': environment });
  }
  const settings = { cluster: { kubeContext: 'lab' }, repositories: names, environments };
  outside.world.write('kalypso.yaml', stringify(settings));
}

/** Runs a command, and merges the pull requests that it opens. */
export async function merged(line: string) {
  const run = await succeed(line);
  for (const { url } of run.pullRequests)
    await github('PUT', `${PLANE}/pulls/${url.split('/').at(-1)}/merge`, {});
  return run;
}

/** Commits what the scheduler would propose, by our model of it. Returns the GitOps commit. */
export async function render(environment: string): Promise<string> {
  const [{ files }] = (await succeed(`preview ${PLANE} --env ${environment}`)).environments;
  const changed = files.filter(({ change }: any) => change !== 'none');
  return push(
    GITOPS,
    environment,
    Object.fromEntries(changed.map(({ path, content }: any) => [path, content ?? null])),
  );
}

/** Pins the head of main. */
export async function pin(environment: string): Promise<void> {
  const { 'base-repo.yaml': text } = await filesOn(environment);
  const moved = text!.replace(/[0-9a-f]{40}/, await headOf(PLANE, 'main'));
  await push(PLANE, environment, { 'base-repo.yaml': moved });
}

export async function promote(environment: string): Promise<string> {
  await pin(environment);
  return render(environment);
}
