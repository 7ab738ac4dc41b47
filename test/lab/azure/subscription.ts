import { ok, type Routes } from '../http.js';
import { IDENTITY, refuse, SUBSCRIPTION, type Azure, type Handler } from './model.js';

const REGIONS = ['West US 2', 'West US 3', 'East US', 'East US 2', 'West Europe', 'North Europe'];
const PROVIDERS = ['Compute', 'ContainerService', 'Network', 'Resources', 'Storage'].map(
  (name) => `Microsoft.${name}`,
);

export const locationName = (region: string) => region.replaceAll(' ', '').toLowerCase();
export const LOCATIONS = REGIONS.map(locationName);

export function requireLocation(given = ''): string {
  if (LOCATIONS.includes(locationName(given))) return locationName(given);
  const message = `The provided location '${given}' is not available. List of available regions is '${LOCATIONS}'.`;
  refuse(400, 'LocationNotAvailableForResourceGroup', message);
}

const showSubscription = ({ subscription }: Azure) => ({
  id: SUBSCRIPTION,
  subscriptionId: IDENTITY.subscriptionId,
  tenantId: IDENTITY.tenantId,
  displayName: 'Lab subscription',
  state: subscription.state,
});

const knownProvider = (given: string) =>
  PROVIDERS.find((name) => name.toLowerCase() === given.toLowerCase()) ??
  refuse(404, 'InvalidResourceNamespace', `The resource namespace '${given}' is invalid.`);

const showProvider = ({ subscription }: Azure, namespace: string) => ({
  id: `${SUBSCRIPTION}/providers/${namespace}`,
  namespace,
  registrationState: subscription.unregisteredProviders.includes(namespace)
    ? 'NotRegistered'
    : 'Registered',
  resourceTypes:
    namespace === 'Microsoft.ContainerService'
      ? [{ resourceType: 'managedClusters', locations: REGIONS }]
      : [],
});

/** The built-in roles, as far as they concern us. */
const ROLES = {
  Reader: { actions: ['*/read'], notActions: [] },
  Contributor: {
    actions: ['*'],
    notActions: ['Microsoft.Authorization/*/Delete', 'Microsoft.Authorization/*/Write'],
  },
};
const PERMISSIONS = 'providers/Microsoft.Authorization/permissions';
const listPermissions: Handler = ({ azure }) => ok({ value: [ROLES[azure.subscription.role]] });

export const subscriptionRoutes: Routes<Handler> = {
  [`GET /subscriptions/:subscription/${PERMISSIONS}`]: listPermissions,
  [`GET /subscriptions/:subscription/resourceGroups/:group/${PERMISSIONS}`]: listPermissions,
  'GET /subscriptions': ({ azure }) => ok({ value: [showSubscription(azure)] }),
  'GET /subscriptions/:subscription': ({ azure }) => ok(showSubscription(azure)),
  'GET /subscriptions/:subscription/locations': () =>
    ok({
      value: REGIONS.map((displayName) => ({
        id: `${SUBSCRIPTION}/locations/${locationName(displayName)}`,
        name: locationName(displayName),
        displayName,
        type: 'Region',
        metadata: { regionType: 'Physical' },
      })),
    }),
  'GET /subscriptions/:subscription/providers': ({ azure }) =>
    ok({ value: PROVIDERS.map((namespace) => showProvider(azure, namespace)) }),
  'GET /subscriptions/:subscription/providers/:namespace': ({ azure, params }) =>
    ok(showProvider(azure, knownProvider(params.namespace))),
  'POST /subscriptions/:subscription/providers/:namespace/register': ({ azure, params }) => {
    const { subscription } = azure;
    const namespace = knownProvider(params.namespace);
    subscription.unregisteredProviders = subscription.unregisteredProviders.filter(
      (name) => name !== namespace,
    );
    return ok(showProvider(azure, namespace));
  },
};
