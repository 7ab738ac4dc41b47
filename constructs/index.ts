export type { ClusterConnection, ICluster } from './cluster-connection.js';
export type { ChartOptions } from './cluster-installer.js';
export { ControlPlaneRepo, type ControlPlaneRepoProps } from './control-plane-repo.js';
export type { FluxOptions } from './flux-release.js';
export type { RepositoryProps } from './github/managed-repository.js';
export type { RepositoryAddress } from './github/repository-address.js';
export type { IRepository, RepositoryAttributes } from './github/repository.js';
export { GitOpsRepo, type GitOpsRepoProps } from './gitops-repo.js';
export { renderHcl } from './hcl/render.js';
export {
  type AksAttributes,
  KalypsoCluster,
  type KalypsoClusterProps,
  type KubeContextAttributes,
} from './kalypso-cluster.js';
export type {
  KalypsoStackProps,
  StackAksCluster,
  StackEnvironment,
  StackRepository,
} from './kalypso-stack-props.js';
export { KalypsoStack } from './kalypso-stack.js';
export { MemberCluster, type MemberClusterProps } from './member-cluster.js';
export {
  type IPromotionEnvironment,
  PromotionEnvironment,
  type PromotionEnvironmentProps,
} from './promotion-environment.js';
export type { GateOptions } from './promotion-layout.js';
export {
  type SchedulerOptions,
  SchedulerRelease,
  type SchedulerReleaseProps,
} from './scheduler-release.js';
export { SecretValue } from './secret-value.js';
export type { GuardedProps } from './terraform/guards.js';
export { useProviderRanges } from './terraform/provider-ranges.js';
export type { StateOptions } from './terraform/state-backend.js';
