import { AKS_PROVIDER } from '../../../../constructs/layout.js';
import {
  API,
  type AksLocation,
  groupPath,
  providerPath,
  subscriptionPath,
} from '../../../services/azure/paths.js';
import { unlessHidden } from '../../../services/http.js';
import { matchesWildcard } from '../../../base/patterns.js';
import { type Check, problem } from '../check.js';
import type { CheckContext } from '../context.js';

interface Permission {
  readonly actions: readonly string[];
  readonly notActions?: readonly string[];
}

/** Checks that this sign-in may create the cluster and what the cluster depends on. */
export async function* checkMayCreateCluster(
  { services }: CheckContext,
  place: AksLocation,
  hasGroup: boolean,
): Check {
  const azure = await services.azure();
  // A role on one resource group cannot read this, so a missing registration shows only during apply.
  const isRegistered = await unlessHidden(azure.isRegistered(providerPath(place, AKS_PROVIDER)));
  const needsRegistration = isRegistered === false;
  if (needsRegistration) yield { change: { type: 'register-provider' } };
  const scope = hasGroup ? groupPath(place) : subscriptionPath(place);
  const granted = await azure.list<Permission>(
    `${scope}/providers/Microsoft.Authorization/permissions`,
    API.permissions,
  );
  const lacking = [
    ...(hasGroup ? [] : ['Microsoft.Resources/subscriptions/resourceGroups/write']),
    ...(needsRegistration ? [`${AKS_PROVIDER}/register/action`] : []),
    `${AKS_PROVIDER}/managedClusters/write`,
    `${AKS_PROVIDER}/managedClusters/listClusterUserCredential/action`,
  ].filter(
    (action) =>
      !granted.some(
        (one) => matchesWildcard(one.actions, action) && !matchesWildcard(one.notActions, action),
      ),
  );
  if (lacking.length === 0) return;
  yield problem(
    'AZURE_ROLE_INSUFFICIENT',
    `This sign-in lacks ${lacking.join(', ')} in ${scope}.`,
    'Ask for the Contributor role there, or sign in as someone who has it.',
  );
}
