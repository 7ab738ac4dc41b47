/** What the tests of whole commands arrange, read back and expect. */
import { expect } from '@jest/globals';
import { stringify } from 'yaml';
import { KEPT_LABELS } from '../../../constructs/member-layout.js';
import { type Commit, OWNER } from './github.js';
import type { Cluster } from './kubernetes.js';
import { below, child, childrenOf, type Item, pathTo } from './ledger.js';
import { found } from './wire.js';
import type { Circumstances, Run, World } from './world.js';

export const CONTROL_PLANE = 'fleet-control-plane';
export const GITOPS = 'fleet-gitops';

/** Shows what the run said if it ended in another way. Exit 3 must also have changed nothing. */
export function expectExit(run: Run, exitCode: number, code?: string): Run {
  if (run.exitCode !== exitCode) {
    const details = [run.said, ...(run.kept ?? []), ...(run.failed ?? [])].join('\n');
    throw new Error(`Expected exit ${exitCode}, got ${run.exitCode}:\n${details}`);
  }
  if (code) expect(run.codes).toContain(code);
  if (exitCode === 3) expect([run.hasChanged, run.changedFiles]).toEqual([false, []]);
  return run;
}

export async function succeed(world: World, line: string, given?: Circumstances): Promise<Run> {
  return expectExit(await world.cli(line, given), 0);
}

/** Whether `plan --detailed-exitcode` would report pending changes. */
export async function plansChanges(world: World, flags = '', given?: Circumstances) {
  const { hasChanges } = await import('../../../lib/base/plan-text.js');
  return hasChanges((await succeed(world, `plan ${flags}`.trim(), given)) as any);
}

/** Matches a list with an entry that holds all of `words`. */
export const entryWith = (...words: string[]) =>
  expect.arrayContaining([expect.stringMatching(words.map((word) => `(?=.*${word})`).join(''))]);

export const refusing = (at: RegExp): Circumstances => ({ fault: { how: 'refusal', at } });

/** Runs a command with `kalypso.yaml` edited, and puts the file back. */
export async function withEdit(
  world: World,
  edit: (settings: any) => void,
  line: string,
  given?: Circumstances,
): Promise<Run> {
  const original = found(world.read('kalypso.yaml'));
  world.edit(edit);
  return world.cli(line, given).finally(() => world.write('kalypso.yaml', original));
}

/** A teammate's commits. A new branch is cut from `from`, and `null` deletes a file. */
export function push(
  { github }: World,
  name: string,
  branch: string,
  files: Record<string, string | null>,
  from = 'main',
): void {
  const repository = found(github.repository(name));
  if (!child(repository, 'branch', branch)) github.createBranch(repository, branch, from);
  for (const [path, text] of Object.entries(files))
    github.push(repository, branch, path, text ?? undefined);
}

export function headOf({ github }: World, name: string, branch: string): Commit | undefined {
  return github.resolve(github.repository(name), branch);
}

export function filesOn(world: World, name: string, branch: string): Commit['tree'] {
  return found(headOf(world, name, branch)).tree;
}

export function githubEnvironment({ github }: World, name: string): Item | undefined {
  return child(github.repository(CONTROL_PLANE), 'environment', name);
}

/** The environments in promotion order, by the links on GitHub. */
export function promotionOrder(world: World): string[] {
  const repository = world.github.repository(CONTROL_PLANE);
  const names: string[] = [];
  let name = child(repository, 'variable', 'FIRST_ENVIRONMENT')?.data.value;
  while (name && !names.includes(name)) {
    names.push(name);
    name = child(githubEnvironment(world, name), 'variable', 'NEXT_ENVIRONMENT')?.data.value;
  }
  return names;
}

/** The repositories by their settings and files. Undoing a commit takes another commit. */
export function githubByContent({ ledger }: World): object {
  const items = childrenOf(ledger.root, 'repository').flatMap((one) => below(one));
  const contentOf = ({ name, data }: Item) =>
    name === 'main' ? data.head.tree : (data.head?.sha ?? data.value ?? data.reviewers ?? true);
  return Object.fromEntries(
    items.filter(({ kind }) => kind !== 'file').map((one) => [pathTo(one), contentOf(one)]),
  );
}

/** Changes when an item, or anything in it, is made again, added, deleted or written. */
export function fingerprint(item: Item | undefined): string[] {
  return [found(item), ...below(found(item))].map(
    (one) => `${pathTo(one)} ${one.id} ${one.by} ${one.data.head?.sha ?? one.data.value ?? ''}`,
  );
}

export function addObject(cluster: Cluster | undefined, kind: string, path: string): Item {
  const [name = '', namespace] = path.split('/').reverse();
  return found(cluster).create({ kind, metadata: { name, namespace } }, 'kubectl-create');
}

/** As merging the scheduler's pull request with the sample does. Returns the target's name. */
export function mergeSample(world: World, environment: string): string {
  const name = `${environment}-default-sample-web`;
  const metadata = { name, namespace: 'flux-system' };
  const labels = { ...KEPT_LABELS, 'cluster-type': 'default', 'deployment-target': 'web' };
  const source = { ...metadata, name: `${name}-1a2b` };
  const objects = [
    { kind: 'Namespace', metadata: { name, labels } },
    { kind: 'ServiceAccount', metadata: { ...metadata, labels: KEPT_LABELS } },
    {
      kind: 'GitRepository',
      metadata: { ...source, labels: { 'kalypso-bootstrap/token': 'member' } },
      spec: {
        url: `https://github.com/${OWNER}/${CONTROL_PLANE}`,
        ref: { branch: 'kalypso/sample' },
      },
    },
    {
      kind: 'Kustomization',
      metadata,
      spec: { sourceRef: source, path: './manifests', targetNamespace: name, prune: true },
    },
  ];
  const text = objects.map((one) => stringify(one)).join('---\n');
  push(world, GITOPS, environment, { 'default/sample-web/reconciler.yaml': text });
  world.reconcile();
  return name;
}
