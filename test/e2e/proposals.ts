/** An installation's repositories without Terraform, and what a team does with pull requests. */
import { expect } from '@jest/globals';
import { renderFile, type TemplateValues } from '../../constructs/templates.js';
import { releasedTexts } from '../../lib/fleet/upgrade/releases.js';
import type { Lab } from '../lab/lab.js';
import { renderFolder } from '../render-folder.js';
import { report, writeConfig, writesDuring } from './support.js';

export const thisReleaseFolder = renderFolder;

/** A starter folder with each upgradable file as the first release wrote it. */
export function firstReleaseFolder(folder: string, values: TemplateValues) {
  const { firstRelease, texts } = releasedTexts();
  const files = Object.entries(renderFolder(folder, values)).flatMap(([path, text]) => {
    const file = `${folder}/${path}`;
    const [first] = texts[file] ?? [];
    if (!first) return [[path, text]];
    return firstRelease.includes(file)
      ? [[path, renderFile(file, values, () => first.join('\n'))]]
      : [];
  });
  return Object.fromEntries(files) as Record<string, string>;
}

export const DEPLOYMENT = 'apiVersion: apps/v1\nkind: Deployment\nmetadata:\n  name: web\n';

export const workloadFile = (repository: string) => `# The shop.
apiVersion: scheduler.kalypso.io/v1alpha1
kind: Workload
metadata:
  name: shop
spec:
  deploymentTargets:
  - name: test # Wiped at night.
    environment: dev
    manifests: { repo: "https://github.com/${repository}", branch: main, path: ./k8s }
  - name: uat
    environment: stage
    manifests: { repo: "https://github.com/${repository}", branch: main, path: ./k8s }
`;

export function commitTo(
  lab: Lab,
  name: string,
  branch: string,
  files: Record<string, string | null>,
) {
  return lab.setRepository({ name, branches: { [branch]: files } });
}

/** Seeds `lab-user/plane` and `lab-user/gitops`, and writes their `kalypso.yaml`. */
export async function install(lab: Lab, folder: typeof renderFolder, environments: string[]) {
  const names = { controlPlane: 'lab-user/plane', gitops: 'lab-user/gitops' };
  const { controlPlane, gitops } = names;
  const declarations = environments.map((environment) => [
    `.environments/${environment}.yaml`,
    renderFile('control-plane/declaration.yaml', { ...names, environment }),
  ]);
  await commitTo(lab, controlPlane, 'main', {
    ...folder('control-plane/main', names),
    ...Object.fromEntries(declarations),
  });
  await commitTo(lab, controlPlane, 'kalypso/sample', folder('control-plane/sample', names));
  await commitTo(lab, gitops, 'main', folder('gitops/main', names));
  const commit = (await lab.github('GET', `/repos/${controlPlane}/commits/main`)).body.sha;
  for (const environment of environments) {
    const values = { ...names, environment, commit };
    const filesOf = (role: string) => ({
      ...folder(`${role}/seed`, values),
      ...folder(`${role}/environment`, values),
    });
    await commitTo(lab, controlPlane, environment, filesOf('control-plane'));
    await commitTo(lab, gitops, environment, filesOf('gitops'));
  }
  await writeConfig(lab, { cluster: { kubeContext: 'lab' }, repositories: names, environments });
}

/** The open pull requests, oldest first. */
export async function pullsOf(lab: Lab, repository: string) {
  const pulls: any[] = (await lab.github('GET', `/repos/${repository}/pulls`)).body;
  return pulls
    .map(({ number, head, base }) => ({
      number,
      head: head.ref as string,
      base: base.ref as string,
    }))
    .reverse();
}

export async function merge(lab: Lab, repository: string, method: 'merge' | 'squash') {
  for (const { number } of await pullsOf(lab, repository)) {
    const { status } = await lab.github('PUT', `/repos/${repository}/pulls/${number}/merge`, {
      merge_method: method,
    });
    if (status !== 200) throw new Error(`${repository}#${number} cannot be merged: ${status}`);
  }
}

/** Runs a command that must write nothing. */
export async function withoutWrites(lab: Lab, args: string, options = {}) {
  let result: any;
  const writes = await writesDuring(lab, async () => (result = await report(lab, args, options)));
  expect(writes).toEqual([]);
  return result;
}
