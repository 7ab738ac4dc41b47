import type { Block } from '../../../../constructs/hcl/blocks.js';
import { MemberStack } from '../../../../constructs/member-stack.js';

/** One file of the module. */
export interface Subject {
  /** The file's name, without its ending. */
  readonly name: string;
  readonly purpose: string;
  readonly blocks: Block[];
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
  member: 'Flux, the Secrets, the root syncs with their reports, and the registration.',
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
export function bySubject(blocks: readonly Block[]): Subject[] {
  const subjects = new Map<string, Subject>();
  for (const [name, block] of blocks.flatMap(place)) {
    const subject = subjects.get(name) ?? { name, purpose: PURPOSES[name] ?? '', blocks: [] };
    subject.blocks.push(block);
    subjects.set(name, subject);
  }
  return [...subjects.values()];
}

function place(block: Block): [string, Block][] {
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
  const isMembers = block.element?.cdktfStack instanceof MemberStack;
  if (isMembers && child === 'gitops') return [['member', block]];
  const name = BY_KIND[block.kind] ?? BY_CONSTRUCT[construct] ?? construct.replaceAll('_', '-');
  return [[name, block]];
}
