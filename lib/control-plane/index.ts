export { describeFinding, type Finding } from './finding.js';
export type { Outcome } from './environment.js';
export { kubectlKustomize } from './read/kustomize.js';
export type { ModelOptions } from './read/sources.js';
export { HOST_RULE } from './rules/hosts.js';
export { fateOf, isGenerated } from './schedule/files.js';
export type { DeclaredEnvironment } from './control-plane.js';
export { validateFolder } from './validate-folder.js';
export {
  type ControlPlaneReport,
  destinationsOf,
  validateRepository,
  workloadsLostInCopy,
} from './validate-repository.js';
export { readWorkflowsOf, type WorkflowTraits } from './workflows.js';
