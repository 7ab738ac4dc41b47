/** What teammates do, by hand and with no regard for the runner. */
import { beginInstall, finishInstall, uninstall } from './helm.js';
import { child } from './ledger.js';
import { found } from './wire.js';
import type { World } from './world.js';

export const REPOSITORIES = ['fleet-control-plane', 'fleet-gitops'] as const;
export const ENVIRONMENTS = ['dev', 'prod', 'qa'] as const;
export const NAMESPACES = [...ENVIRONMENTS, 'flux-system', 'kalypso-system'] as const;

/** Each action takes what it needs from this. */
export interface Target {
  readonly repository: string;
  readonly environment: string;
  readonly namespace: string;
}

const repositoryOf = ({ github }: World, { repository }: Target) =>
  found(child(github.ledger.root, 'repository', repository));

function addObject(world: World, kind: string, namespace: string): void {
  const metadata = { name: `team-${world.ledger.nextId()}`, namespace };
  const spec = { sourceRef: { name: 'apps' } };
  found(world.cluster()).create({ kind, metadata, spec }, 'kubectl-create');
}

function replace(world: World, target: Target, kind: string, name: string, data: object): void {
  const repository = repositoryOf(world, target);
  world.ledger.remove(child(repository, kind, name));
  world.ledger.add(repository, kind, name, data);
}

export const ACTIONS = {
  'push to main': (world, target) =>
    world.github.push(repositoryOf(world, target), 'main', 'README.md', 'Our notes'),
  'push to a branch': (world, target) =>
    world.github.push(repositoryOf(world, target), target.environment, 'notes.md', 'Our notes'),
  'push a new branch'(world, target) {
    const repository = repositoryOf(world, target);
    world.github.createBranch(repository, target.environment, 'main');
    world.github.push(repository, target.environment, 'notes.md', 'Our notes');
  },
  'reuse a branch name'(world, target) {
    world.ledger.remove(child(repositoryOf(world, target), 'branch', target.environment));
    ACTIONS['push a new branch'](world, target);
  },
  'rename a repository': (world, target) =>
    world.github.rename(repositoryOf(world, target), `kept-${world.ledger.nextId()}`),
  'reuse a repository name'({ github, ledger }, { repository }) {
    const earlier = child(ledger.root, 'repository', repository);
    if (earlier) github.rename(earlier, `kept-${ledger.nextId()}`);
    github.createRepository(repository);
  },
  'open an issue': (world, target) =>
    world.ledger.add(repositoryOf(world, target), 'issue', 'A question'),
  'set the secret': (world, target) => replace(world, target, 'secret', 'CONTROL_PLANE_TOKEN', {}),
  'set a variable': (world, target) => replace(world, target, 'variable', 'TEAM', { value: '1' }),
  'make the label': (world, target) =>
    replace(world, target, 'label', 'promoted', { color: 'ffffff', description: 'Ours' }),
  'fill a GitHub environment'(world, target) {
    const holder = child(repositoryOf(world, target), 'environment', target.environment);
    world.github.putSecret(found(holder), 'DEPLOY_KEY');
  },
  'add a Secret': (world, { namespace }) => addObject(world, 'Secret', namespace),
  'add an Ingress': (world, { namespace }) => addObject(world, 'Ingress', namespace),
  'add a sync': (world) => addObject(world, 'Kustomization', 'default'),
  'reuse a namespace name'(world, { namespace }) {
    const cluster = found(world.cluster());
    cluster.remove(cluster.find('Namespace', namespace));
    cluster.create({ kind: 'Namespace', metadata: { name: namespace } }, 'kubectl-create');
  },
  'install Flux again'(world) {
    const cluster = found(world.cluster());
    const release = { name: 'flux', namespace: 'flux-system' };
    uninstall(cluster, release);
    beginInstall(cluster, release);
    finishInstall(cluster, release);
  },
  'add a disk to the group': ({ azure, ledger }) =>
    ledger.add(found(azure.group('fleet-rg')), 'disk', 'data', { id: '/disks/data', name: 'data' }),
  'reuse the cluster name'({ azure, ledger }) {
    ledger.remove(azure.cluster('fleet-rg', 'fleet-cluster'));
    azure.createCluster('fleet-rg', 'fleet-cluster');
  },
  'reuse the group name'({ azure, ledger }) {
    ledger.remove(azure.group('fleet-rg'));
    azure.createGroup('fleet-rg');
  },
  'fail a cluster operation'({ azure }) {
    found(azure.cluster('fleet-rg', 'fleet-cluster')).data.properties.provisioningState = 'Failed';
  },
} satisfies Record<string, (world: World, target: Target) => unknown>;

export type Action = keyof typeof ACTIONS;

/** Throws an HTTP error where the service would refuse, as when the target does not exist. */
export function act(world: World, action: Action, target: Partial<Target> = {}): void {
  const usual = { repository: REPOSITORIES[0], environment: 'dev', namespace: 'dev' };
  world.ledger.as('team', () => ACTIONS[action](world, { ...usual, ...target }));
}
