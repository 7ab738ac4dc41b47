import type { Places } from '../e2e/bystanders.js';
import type { ServiceName } from '../lab/traffic.js';

export interface Command {
  /** How case titles and the table name it. */
  name: string;
  /** `CONTEXT` stands for the kubeconfig context that goes through the lab's front. */
  line: string;
  /** An object that Flux brings after the command has ended. */
  arrives?: string;
  leavesNoInstallation?: boolean;
}

/** Two commands that undo each other, so that the end of one case is the start of the next. */
export interface Pair {
  /** Installs what both work on. Without it, they start from nothing. */
  base?: Command;
  create: Command;
  remove: Command;
  /** An added cluster for the control plane, so that the first one can be the member. */
  controlPlaneCluster?: string;
  /** Fail only the writes to this service. */
  service?: ServiceName;
  bystanders: Places;
}

const REPOSITORIES = '--create-repos --org lab-org --environments dev';
const UP: Command = {
  name: 'up',
  line: `up --kube-context CONTEXT ${REPOSITORIES}`,
  arrives: 'Workload/dev/sample',
};
const DESTROY: Command = {
  name: 'destroy',
  line: 'destroy --delete-repos --yes',
  leavesNoInstallation: true,
};

export const PAIRS: Record<string, Pair> = {
  install: { create: UP, remove: DESTROY, bystanders: {} },
  environment: {
    base: UP,
    create: { name: 'env add', line: 'env add stage', arrives: 'Workload/stage/sample' },
    remove: { name: 'env remove', line: 'env remove stage --delete-branches' },
    bystanders: { inside: ['lab-org/kalypso-control-plane', 'lab-org/kalypso-gitops'] },
  },
  member: {
    controlPlaneCluster: 'plane',
    base: { name: 'up', line: `up --kube-context plane ${REPOSITORIES}` },
    create: {
      name: 'member add',
      line: 'member add east --env dev --member-context CONTEXT --verbose',
    },
    remove: { name: 'member remove', line: 'member remove east --verbose' },
    bystanders: { inside: ['lab-org/kalypso-gitops'] },
  },
  azure: {
    create: { ...UP, name: 'up (AKS)', line: `up --create-cluster ${REPOSITORIES}` },
    remove: { ...DESTROY, name: 'destroy (AKS)' },
    service: 'azure',
    // Namespaces would show in the new cluster, and a rollback would rightly keep it.
    bystanders: { cluster: false },
  },
};
