/** Which errors and warnings an installation's manual leaves out, because it lacks their subject. */
import type { ErrorCode, WarningCode } from '../../base/codes.js';
import type { Config } from '../../config/load.js';
import { repositoryOf } from '../../config/stack-props.js';

interface Subject {
  readonly isIn: (config: Config) => boolean;
  readonly codes: readonly (ErrorCode | WarningCode)[];
}

/** Whether any of the installation's clusters is reached through Azure. */
export function usesAzure({ cluster, members, removedMembers = [] }: Config): boolean {
  return !cluster.kubeContext || [...members, ...removedMembers].some(({ aks }) => aks);
}

/** A code that is not listed here is in every manual. */
const SUBJECTS: readonly Subject[] = [
  {
    isIn: usesAzure,
    codes: [
      'AZURE_LOGIN_FAILED',
      'AZURE_SUBSCRIPTION_UNUSABLE',
      'AZURE_DENIED',
      'CLUSTER_UNSUPPORTED',
      'CLUSTER_NOT_RUNNING',
      'CLUSTER_OPERATION_FAILED',
    ],
  },
  {
    isIn: ({ cluster }) => cluster.create,
    codes: [
      'AZURE_ROLE_INSUFFICIENT',
      'AZURE_REGION_UNKNOWN',
      'AZURE_SIZE_UNAVAILABLE',
      'AZURE_QUOTA_EXCEEDED',
      'AZURE_NO_CAPACITY',
      'AZURE_PROVIDER_UNREGISTERED',
      'AZURE_CONFLICT',
      'IP_RANGES_KEPT',
      'QUOTA_LOW',
      'QUOTA_UNKNOWN',
    ],
  },
  {
    isIn: (config) =>
      !repositoryOf(config, 'controlPlane').create || !repositoryOf(config, 'gitops').create,
    codes: ['REPOSITORY_EMPTY', 'PREVIEW_NOT_SEEDED'],
  },
];

export function codesLeftOut(config: Config): string[] {
  return SUBJECTS.filter(({ isIn }) => !isIn(config)).flatMap(({ codes }) => codes);
}
