import { router, type Request } from '../http.js';
import type { Service } from '../traffic.js';
import { clusterRoutes } from './clusters.js';
import { computeRoutes } from './compute.js';
import { groupRoutes } from './groups.js';
import { authenticate, loginRoutes } from './login.js';
import { IDENTITY, refuse, type Azure } from './model.js';
import { subscriptionRoutes } from './subscription.js';

const findLoginRoute = router(loginRoutes);
const findRoute = router({
  ...subscriptionRoutes,
  ...computeRoutes,
  ...groupRoutes,
  ...clusterRoutes,
});

export function azureService(azure: Azure): Service {
  return {
    name: 'azure',
    errorBody: (_status, message) => ({ error: { code: message.replaceAll(' ', ''), message } }),
    async handle(given) {
      // Resource Manager forgives the doubled slash that joining its base URL to an id gives.
      const request = { ...given, path: given.path.replace(/\/+/g, '/').replace(/\/$/, '') };
      const login = findLoginRoute(request);
      if (login) return login.handler({ azure, request, params: login.params, body: {} });

      authenticate(azure, request);
      if (!request.query.has('api-version')) {
        refuse(400, 'MissingApiVersionParameter', 'The api-version query parameter is required.');
      }
      const { handler, params } =
        findRoute(request) ?? refuse(404, 'NotFound', `No route matches '${request.path}'.`);
      authorize(azure, request, params.subscription);
      return handler({ azure, request, params, body: parseBody(request) });
    },
  };
}

function authorize({ subscription }: Azure, { method, path }: Request, id?: string): void {
  if (id && id.toLowerCase() !== IDENTITY.subscriptionId) {
    refuse(404, 'SubscriptionNotFound', `The subscription '${id}' could not be found.`);
  }
  if (method === 'GET') return;
  if (subscription.state === 'Disabled') {
    refuse(409, 'ReadOnlyDisabledSubscription', `The subscription '${id}' is disabled.`);
  }
  if (subscription.role === 'Reader') {
    const message = `The client '${IDENTITY.clientId}' does not have authorization to perform ${method} over scope '${path}'.`;
    refuse(403, 'AuthorizationFailed', message);
  }
}

function parseBody({ body }: Request): unknown {
  try {
    return JSON.parse(body.toString() || '{}');
  } catch {
    refuse(400, 'InvalidRequestContent', 'The request content could not be deserialized.');
  }
}
