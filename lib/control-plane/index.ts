export { describeFinding, type Finding } from './finding.js';
export type { Assignments } from './environment.js';
export type { DeclaredEnvironment } from './control-plane.js';
export { validateFolder } from './validate-folder.js';
export {
  type ControlPlaneReport,
  destinationsOf,
  validateRepository,
} from './validate-repository.js';
export { readWorkflowsOf, type WorkflowTraits } from './workflows.js';
