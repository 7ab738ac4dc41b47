import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { AzurermProvider } from '@cdktf/provider-azurerm/lib/provider/index.js';
import { GithubProvider } from '@cdktf/provider-github/lib/provider/index.js';
import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { blocksOf } from '../../constructs/hcl/blocks.js';
import { ControlPlaneRepo, KalypsoCluster } from '../../constructs/index.js';
import { SchedulerRelease, SecretValue } from '../../constructs/index.js';
import { LocalModules } from '../../constructs/terraform/module-call.js';
import { writeModules } from '../../constructs/terraform/module-files.js';
import { FORMATS } from '../../lib/bootstrap/files/export/formats.js';
import { moduleAt, stackOf } from './stacks.js';
import { sharedLab } from './support.js';

const PIECES = [
  ...[
    '${',
    '%{',
    '$${',
    '%%{',
    '${var.a}',
    '%{ if true }',
    '${{ github.sha }}',
    '$',
    '%',
    '{',
    '}',
  ],
  ...['"', "'", '\\', '\\n', '\\"', '\n', '\r', '\r\n', '\t', '\nEOF\n', '<<EOF', '~', '#', '//'],
  ...[' ', 'a', 'A_b', '.', '1', 'é', '🙂'],
];
const text = fc.string({ unit: fc.constantFrom(...PIECES), minLength: 1, maxLength: 8 });
const sample = (numRuns: number, seed: number) => fc.sample(text, { numRuns, seed });

const DESCRIPTIONS = sample(4, 1);
const TAGS = Object.fromEntries(sample(45, 2).map((value, index) => [`Tag ${index}`, value]));
const VALUES = {
  texts: [...PIECES, '', ...sample(400, 3)],
  keys: Object.fromEntries([...PIECES, ...sample(200, 4)].map((key, index) => [key, index])),
  shapes: {
    map: {},
    list: [],
    nothing: null,
    zero: 0,
    no: false,
    mixed: [1.5, '1', { camelCase: [] }],
  },
};

const lab = sharedLab();

/** Puts a stack of those texts in the module's folder, in place of the other format. */
async function moduleAs(format: keyof typeof FORMATS) {
  const stack = stackOf(lab, 'texts', (stack) => {
    new AzurermProvider(stack, 'azurerm', {
      features: [{}],
      resourceProviderRegistrations: 'none',
    });
    new GithubProvider(stack, 'github', { owner: 'lab-org', writeDelayMs: 1 });
    const [controlPlane] = DESCRIPTIONS.map((description, index) => {
      const address = { owner: 'lab-org', name: `text${index}` };
      const props = { ...address, gitops: address, description, seed: false };
      return new ControlPlaneRepo(stack, address.name, props);
    });
    new SchedulerRelease(stack, 'scheduler', {
      cluster: new KalypsoCluster(stack, 'cluster', {
        name: 'texts',
        resourceGroup: 'theirs',
        createResourceGroup: false,
        tags: TAGS,
      }),
      controlPlane: controlPlane!,
      token: SecretValue.fromVariable(stack, 'scheduler_token', PIECES.join('')),
      values: VALUES,
      chartRepository: lab.env.KALYPSO_SCHEDULER_CHART_REPOSITORY,
      flux: { chartRepository: lab.env.KALYPSO_FLUX_CHART_REPOSITORY },
    });
  });
  const module = moduleAt(lab, 'texts');
  for (const { ending } of Object.values(FORMATS)) {
    await rm(join(module.cwd, `main${ending}`), { force: true });
  }
  const { ending, print } = FORMATS[format];
  const blocks = blocksOf(stack, stack.toTerraform());
  await module.write(`main${ending}`, print({ name: 'main', purpose: 'Texts.', blocks }));
  writeModules(module.cwd, LocalModules.of(stack).files);
  return module;
}

test("users' text arrives byte for byte from HCL", async () => {
  lab.addResourceGroup({ name: 'theirs' });
  const module = await moduleAs('hcl');
  await module.run('fmt', '-check', '-diff');
  await module.run('init');
  await module.apply();

  const { github, azure } = await lab.snapshot();
  const descriptions = DESCRIPTIONS.map(
    (_, at) => github[`lab-org/text${at}`]!.settings.description,
  );
  expect(descriptions).toEqual(DESCRIPTIONS);
  expect(Object.values<any>(azure).find(({ name }) => name === 'texts').tags).toEqual(TAGS);
  const { stdout } = await lab.run`helm get values kalypso-scheduler -n kalypso-system -o json`;
  const { texts, keys, shapes } = JSON.parse(stdout);
  expect({ texts, keys, shapes }).toEqual(VALUES);
});

test('and JSON gives the providers the same', async () => {
  const module = await moduleAs('json');
  await module.run('plan', '-detailed-exitcode', '-out=plan');
  const plan = JSON.parse((await module.run('show', '-json', 'plan')).stdout);
  const planned = (address: string) =>
    plan.resource_changes.find((one: any) => one.address === address).change.after;
  const descriptions = DESCRIPTIONS.map(
    (_, at) => planned(`github_repository.text${at}`).description,
  );
  expect(descriptions).toEqual(DESCRIPTIONS);
  expect(planned('azurerm_kubernetes_cluster.cluster').tags).toEqual(TAGS);
  const { texts, keys, shapes } = JSON.parse(planned('helm_release.scheduler').values[0]);
  expect({ texts, keys, shapes }).toEqual(VALUES);
});
