import type { Source } from '../layer.js';
import type { SettingPath, Settings } from '../schema.js';

export const WRITE_DELAY_VARIABLE = 'KALYPSO_GITHUB_WRITE_DELAY_MS';

/** The names of Microsoft's `bootstrap.sh`, then our own. */
export const VARIABLES: Readonly<Record<string, SettingPath>> = {
  CREATE_CLUSTER: 'cluster.create',
  CLUSTER_NAME: 'cluster.name',
  RESOURCE_GROUP: 'cluster.resourceGroup',
  LOCATION: 'cluster.location',
  NODE_COUNT: 'cluster.nodeCount',
  NODE_SIZE: 'cluster.nodeSize',
  KALYPSO_NAMESPACE: 'scheduler.namespace',
  CREATE_REPOS: 'repositories.create',
  CONTROL_PLANE_REPO: 'repositories.controlPlane',
  GITOPS_REPO: 'repositories.gitops',
  GITHUB_ORG: 'github.org',
  [WRITE_DELAY_VARIABLE]: 'github.writeDelayMs',
  KALYPSO_SCHEDULER_CHART_REPOSITORY: 'scheduler.chartRepository',
  KALYPSO_FLUX_CHART_REPOSITORY: 'flux.chartRepository',
};

export function variableOrigin(variable: string): string {
  return `Environment variable ${variable}`;
}

/** A variable such as LOCATION may be meant for another program, so it is not checked when overruled. */
export function readVariables(env: NodeJS.ProcessEnv, overruling: Settings): Source {
  const entries = Object.entries(VARIABLES)
    .filter(([, path]) => !(path in overruling))
    .map(([variable, path]) => ({
      path,
      value: env[variable],
      origin: () => variableOrigin(variable),
    }));
  return { entries };
}
