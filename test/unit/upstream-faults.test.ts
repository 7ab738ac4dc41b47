/** Faults in what Microsoft's bootstrap.sh installs. Those in how it runs are tested in the lab. */
import { expect, test } from '@jest/globals';
import { parse, parseAllDocuments } from 'yaml';
import { renderFolder } from '../render-folder.js';
import { synthesize } from '../../lib/services/terraform/synthesize.js';

const VALUES = {
  controlPlane: 'acme/platform',
  gitops: 'acme/gitops',
  environment: 'dev',
  commit: 'a'.repeat(40),
};
const main = renderFolder('control-plane/main', VALUES);
const notifier = renderFolder('gitops/environment', VALUES)[
  '.github/workflows/check-promote.yaml'
]!;
const workflows = [
  ...Object.entries(main)
    .filter(([path]) => path.startsWith('.github/'))
    .map(([, text]) => text),
  notifier,
];
const stack: any = synthesize('kalypso', {
  cluster: { kubeContext: 'kind' },
  owner: 'acme',
  controlPlane: { name: 'platform' },
  gitops: { name: 'gitops' },
});

test('Flux is not the latest, but the last that serves v1beta2', () => {
  expect(stack.resource.helm_release.scheduler_flux).toMatchObject({
    chart: 'flux2',
    version: '2.17.2',
  });
});

test('main has a .sourceignore that hides workflows and declarations', () => {
  expect(main['.sourceignore']!.split('\n')).toEqual(
    expect.arrayContaining(['.github/', '.environments/']),
  );
});

test('the sample lies on a branch that is seeded', () => {
  const { repo, branch, path } = parse(main['workloads/sample.yaml']!).spec.workload;
  expect(repo).toBe('https://github.com/acme/platform');
  expect(stack.files.get('modules/control-plane/main.tf')).toContain(`name = "${branch}"`);
  expect(renderFolder('control-plane/sample', VALUES)).toHaveProperty([
    `${path.slice(2)}/kustomization.yaml`,
  ]);
});

test('the sample policy selects only the sample', () => {
  const policy = parse(
    renderFolder('control-plane/seed', VALUES)['scheduling-policies/sample.yaml']!,
  );
  expect(policy.spec.deploymentTargetSelector).toEqual({
    workspace: 'sample',
    labelSelector: { matchLabels: { workload: 'sample' } },
  });
});

test("the reconciler template emits v1, and names the chart's own secret", () => {
  const manifests = parseAllDocuments(main['templates/flux.yaml']!)[0]!
    .toJS()
    .spec.manifests.join('');
  expect(manifests.match(/fluxcd\.io\/v\w+/g)).toEqual(
    ['v1', 'v1', 'v2'].map((version) => `fluxcd.io/${version}`),
  );
  expect(manifests).toMatch(/secretRef:\s+name: gh-repo-secret/);
});

test("the workflows ask for named permissions, and use nobody's action but GitHub's", () => {
  expect(workflows).toHaveLength(4);
  for (const text of workflows) {
    const { permissions, jobs } = parse(text);
    expect(Object.keys(jobs)).not.toEqual([]);
    for (const job of Object.values<any>(jobs)) {
      expect(job.permissions ?? permissions).toBeInstanceOf(Object);
      expect(job.steps.filter(({ uses }: any) => uses && !uses.startsWith('actions/'))).toEqual([]);
    }
  }
});

test('a merge that changes only the tracking file is reported, to the control plane by its own name', () => {
  expect(JSON.stringify(parse(notifier).on.push)).not.toMatch(/paths/);
  expect(notifier).toContain('acme/platform');
});
