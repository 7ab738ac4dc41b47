import type { Block } from '../../../../constructs/hcl/blocks.js';

/** One file of the module. */
export interface Subject {
  /** The file's name, without its ending. */
  readonly name: string;
  readonly purpose: string;
  readonly blocks: Block[];
}

/** A file that only one kind of stack has, and the stack's children that go into it. */
export interface OwnSubject extends Omit<Subject, 'blocks'> {
  readonly constructs: readonly string[];
}

const PURPOSES: Readonly<Record<string, string>> = {
  versions: 'The versions of Terraform and the providers.',
  backend: 'Where state is kept.',
  providers: 'The providers. Their credentials come from the environment.',
  variables: 'What each run must be given.',
  outputs: 'Where to find what was made.',
  cluster: 'The cluster, and a guard against pointing this state at another.',
  'control-plane': 'The control-plane repository, its starter files and the first promotion link.',
  gitops: 'The GitOps repository, its starter files, label and secret.',
  environments:
    'The environments in promotion order, and a guard against dropping one by accident.',
  scheduler: 'Flux and the Kalypso scheduler.',
  moved: 'Moves a state of the first layout into the modules. It changes nothing else.',
};

const BY_KIND: Readonly<Record<string, string>> = {
  provider: 'providers',
  variable: 'variables',
  output: 'outputs',
  moved: 'moved',
};

/** The stack's children that have no file of their own. */
const BY_CONSTRUCT: Readonly<Record<string, string>> = {
  layout: 'providers',
  token_owner: 'providers',
  kubeconfig: 'providers',
  kubeconfig_check: 'providers',
  kube_system: 'cluster',
  cluster_identity: 'cluster',
  mark: 'cluster',
};

/** Sorts blocks into files: by kind where Terraform has a convention, else by their construct. */
export function bySubject(blocks: readonly Block[], own?: OwnSubject): Subject[] {
  const subjects = new Map<string, Subject>();
  for (const [name, block] of blocks.flatMap((one) => place(one, own))) {
    const purpose = name === own?.name ? own.purpose : (PURPOSES[name] ?? '');
    const subject = subjects.get(name) ?? { name, purpose, blocks: [] };
    subject.blocks.push(block);
    subjects.set(name, subject);
  }
  return [...subjects.values()];
}

function place(block: Block, own?: OwnSubject): [string, Block][] {
  if (block.kind === 'terraform') {
    const { required_version, required_providers, ...backend } = block.body;
    return [
      ['versions', { ...block, body: { required_version, required_providers } }],
      ['backend', { ...block, body: backend }],
    ];
  }
  // The path starts with the stack's own id.
  const child = block.element?.node.path.split('/')[1] ?? 'main';
  const construct = child.replace(/^environment_.*/, 'environments');
  const name =
    BY_KIND[block.kind] ??
    BY_CONSTRUCT[construct] ??
    (own?.constructs.includes(child) ? own.name : construct.replaceAll('_', '-'));
  return [[name, block]];
}
