/** The writes to Azure that the runner makes itself. `docs/ownership.md` says why, for each. */
import { AKS_PROVIDER } from '../../../constructs/layout.js';
import { API, clusterPath, providerPath } from '../../services/azure/paths.js';
import type { AksCluster } from '../../services/azure/client.js';
import { commandLine } from '../../base/command-line.js';
import { refuse } from '../../base/errors.js';
import { changesOfType } from '../preflight/check.js';
import type { Preflight } from '../run-checks.js';
import type { DirectChange } from '../resources/change.js';
import type { LiveInstallation } from '../stack/live-installation.js';
import type { InAzure, ManagedResource } from '../resources/managed-resource.js';

export function azureChanges({ live, changes }: Preflight): DirectChange[] {
  return [
    ...changesOfType(changes, 'register-provider').map(() => registerProvider(live)),
    ...changesOfType(changes, 'lift-ranges').map(() => liftRanges(live)),
    ...changesOfType(changes, 'repair-cluster').map(({ cluster }) => repairCluster(live, cluster)),
  ];
}

function registerProvider({ services, config }: LiveInstallation): DirectChange {
  return {
    action: 'create',
    description: `register the resource provider ${AKS_PROVIDER} in the subscription`,
    when: 'before-apply',
    async run() {
      await (await services.azure()).register(providerPath(config.cluster, AKS_PROVIDER));
    },
  };
}

/** AKS lifts the ranges only for an empty list, which Terraform's provider never sends. */
function liftRanges({ services, config: { cluster } }: LiveInstallation): DirectChange {
  const lifted = (found: AksCluster): AksCluster => {
    const { properties } = found;
    const apiServerAccessProfile = { ...properties.apiServerAccessProfile, authorizedIPRanges: [] };
    return { ...found, properties: { ...properties, apiServerAccessProfile } };
  };
  return {
    action: 'update',
    description: `open the API server of the AKS cluster ${cluster.name} to every address`,
    irreversible: true,
    needsYes: true,
    switchesOff: ["the API server's authorized IP ranges"],
    when: 'before-plan',
    async run() {
      const azure = await services.azure();
      requireSuccess(cluster.name, await azure.update(clusterPath(cluster), API.clusters, lifted));
    },
  };
}

/** `Failed` does not mean that a cluster is empty or broken, so it is repaired in place and never deleted. */
function repairCluster(
  { services }: LiveInstallation,
  { address, name, location }: ManagedResource<InAzure>,
): DirectChange {
  return {
    action: 'update',
    address,
    description: `have Azure repair the AKS cluster ${name}, whose last operation failed`,
    when: 'after-apply',
    async run() {
      const azure = await services.azure();
      requireSuccess(name, await azure.update(location.azureId, API.clusters));
    },
  };
}

function requireSuccess(name: string, outcome: string | undefined): void {
  if (outcome === 'Succeeded') return;
  refuse(
    'CLUSTER_NOT_RUNNING',
    `The AKS cluster ${name} is ${outcome ?? 'gone'} after an update.`,
    `See why in the Azure portal's activity log, or start over with \`${commandLine('destroy')}\`.`,
  );
}
