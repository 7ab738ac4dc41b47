import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from '@jest/globals';
import {
  attempt,
  CONTROL_PLANE,
  entryWith,
  expectExit,
  GITOPS,
  INSTALL,
  namespaceUid,
  type Outcome,
  remakeNamespace,
  settledWorld,
} from './ownership.js';
import { moduleAt } from './stacks.js';
import {
  readWorkFile,
  resourcesInState,
  revealPlan,
  samplesArrive,
  sharedLab,
  succeed,
} from './support.js';

const STATE = '.kalypso/kalypso/terraform.tfstate';
const ENVIRONMENTS = ['dev', 'qa', 'stage', 'prod'];

const lab = sharedLab();

beforeAll(async () => {
  revealPlan(lab);
  await succeed(lab, `${INSTALL} --environments ${ENVIRONMENTS.join(',')}`);
  await samplesArrive(lab, ...ENVIRONMENTS);
});

/** Applies a label of the team's from an extra file in an export that shares the runner's state. */
async function applyTeamLabel(name: string) {
  await succeed(lab, 'export --out terraform');
  const TF_VAR_kubeconfig_paths = JSON.stringify([lab.env.KUBECONFIG]);
  const module = moduleAt(lab, 'terraform', 'terraform', { TF_VAR_kubeconfig_paths });
  await module.write(
    `team-${name}.tf`,
    `resource "github_issue_label" "${name}" {
  provider   = github.gitops
  repository = "kalypso-gitops"
  name       = "${name}"
  color      = "ff0000"
}
`,
  );
  await module.run('init', `-backend-config=path=${join(lab.dir, STATE)}`);
  await module.run('apply', '-auto-approve', `-target=github_issue_label.${name}`);
  await expectTeamLabel(name);
}

async function expectTeamLabel(name: string) {
  expect((await lab.snapshot()).github[GITOPS]!.labels).toHaveProperty([name, 'color'], 'ff0000');
  expect(await resourcesInState(lab)).toContainEqual(
    expect.objectContaining({ type: 'github_issue_label', name }),
  );
}

/** Makes `path` look seeded by an earlier release, by copying the state of a file that is seeded. */
async function recordAsSeeded(path: string) {
  const model = 'templates/flux.yaml';
  const state = JSON.parse(await readWorkFile(lab, STATE));
  const copied = [];
  for (const { mode, type, instances } of state.resources) {
    const instance = instances.find(({ index_key }: any) => index_key === model);
    if (mode !== 'managed' || !instance) continue;
    instances.push(JSON.parse(JSON.stringify(instance).replaceAll(model, path)));
    copied.push(type);
  }
  expect(copied.sort()).toEqual(['github_repository_file', 'terraform_data']);
  await writeFile(join(lab.dir, STATE), JSON.stringify({ ...state, serial: state.serial + 1 }));
}

describe('up, with more in state than this release makes,', () => {
  test("leaves the team's own resource in the world and in state", async () => {
    await applyTeamLabel('triage');
    const outcome = await attempt(lab, 'up --yes');

    await expectTeamLabel('triage');
    expectExit(outcome, 0);
  });

  test('leaves a seeded file whose template has been renamed', async () => {
    const path = 'templates/README.md';
    await lab.setRepository({ name: CONTROL_PLANE, branches: { main: { [path]: 'In use\n' } } });
    await recordAsSeeded(path);
    const { github } = await lab.snapshot();
    const outcome = await attempt(lab, 'up --yes');

    expect((await lab.snapshot()).github).toEqual(github);
    expectExit(outcome, 0);
  });
});

describe('destroy', () => {
  let outcome: Outcome;
  const uids: Record<string, string | undefined> = {};

  beforeAll(async () => {
    await applyTeamLabel('incident');
    await lab.run`kubectl -n dev create secret generic acme-root-ca-key --from-literal=tls.key=a`;
    await lab.run`kubectl -n stage create ingress storefront --rule=shop.example/=web:80`;
    await remakeNamespace(lab, 'prod');
    for (const name of ['qa-tools', 'kalypso-system-backup'])
      await lab.run`kubectl create namespace ${name}`;
    for (const name of ['dev', 'stage', 'prod', 'qa-tools', 'kalypso-system-backup'])
      uids[name] = await namespaceUid(lab, name);
    expect(Object.values(uids)).not.toContain(undefined);
    outcome = await attempt(lab, 'destroy --yes');
  });

  test('deletes the namespaces that hold only what it made, and lists them first', async () => {
    for (const name of ['qa', 'kalypso-system', 'flux-system']) {
      expect(await namespaceUid(lab, name)).toBeUndefined();
      expect(outcome.announced).toContain(`namespace ${name}`);
    }
    expectExit(outcome, 0);
  });

  test.each([
    ['a Secret', 'dev', 'secret', 'acme-root-ca-key'],
    ['an Ingress', 'stage', 'ingress', 'storefront'],
  ])("keeps a namespace that holds %s of the team's", async (_what, namespace, kind, name) => {
    expect(await namespaceUid(lab, namespace)).toBe(uids[namespace]);
    await lab.run`kubectl -n ${namespace} get ${kind} ${name}`;
    expect(outcome.kept).toEqual(entryWith(`namespace ${namespace}`, name));
  });

  test('keeps a namespace that someone deleted and made again', async () => {
    expect(await namespaceUid(lab, 'prod')).toBe(uids.prod);
    expect(outcome.kept).toEqual(entryWith('namespace prod'));
  });

  test('leaves empty namespaces with similar names', async () => {
    for (const name of ['qa-tools', 'kalypso-system-backup'])
      expect(await namespaceUid(lab, name)).toBe(uids[name]);
  });

  test("leaves the team's own resource in the world and in state", () =>
    expectTeamLabel('incident'));

  test('is not undone by a later env remove', async () => {
    const before = await settledWorld(lab);
    expect(before.cluster).not.toHaveProperty(['Namespace/kalypso-system']);
    const removal = await attempt(lab, 'env remove qa');

    const { cluster, github } = await lab.snapshot();
    expect(cluster).toEqual(before.cluster);
    const { secrets, labels, refs } = before.github[GITOPS]!;
    expect(github[GITOPS]).toEqual(expect.objectContaining({ secrets, labels, refs }));
    expectExit(removal, 0);
  });
});
