export { type Finding, SHARED_CHECKS, type Subject } from './checks/index.js';
export { allSteps, installationSteps, promotedCommit } from './installation.js';
export { type Promotion, readPromotion } from './promotion/index.js';
export { blockingFault } from './scheduling.js';
export { type Step, unhealthy } from './step.js';
export { isFault, requireRead } from './verdict.js';
export { View } from './view.js';
export { awaitPullRequest, observe, settle } from './wait.js';
