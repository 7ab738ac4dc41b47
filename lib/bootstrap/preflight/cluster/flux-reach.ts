import { FLUX_NAMESPACE } from '../../../../constructs/layout.js';
import {
  type Deployment,
  FLUX_CONTROLLERS,
  KALYPSO_GROUP,
} from '../../../services/kubernetes/kinds.js';
import type { Kubernetes } from '../../../services/kubernetes/client.js';
import { type Check, problem, type SyncCheck } from '../check.js';

function argsOf({ spec }: Deployment): string[] {
  return spec.template.spec.containers.flatMap((container) => container.args ?? []);
}

export function flagOf(deployment: Deployment, flag: string): string | undefined {
  return new RegExp(`^--${flag}[=\\n](.*)`, 'm').exec(argsOf(deployment).join('\n'))?.[1];
}

/** Reads a boolean flag as Go does, where it needs no value. Undefined if the flag is not given. */
export function isSwitchedOn(deployment: Deployment, flag: string): boolean | undefined {
  const given = argsOf(deployment).findLast((arg) => `${arg}=`.startsWith(`--${flag}=`));
  return given === undefined ? undefined : !/=(false|f|0)$/i.test(given);
}

/** The Deployments of one of Flux's controllers that see flux-system. Having none is a problem. */
export function* requireWatching(
  deployments: readonly Deployment[],
  name: string,
): SyncCheck<Deployment[]> {
  const watching = deployments.filter(
    (one) =>
      one.metadata.name === name &&
      (one.metadata.namespace === FLUX_NAMESPACE ||
        isSwitchedOn(one, 'watch-all-namespaces') !== false),
  );
  if (watching.length === 0) {
    yield problem(
      'FLUX_INCOMPATIBLE',
      `Flux's ${name} watches only its own namespace, and Kalypso's syncs are in ${FLUX_NAMESPACE}.`,
      'Run it with --watch-all-namespaces=true.',
    );
  }
  return watching;
}

/** A brought Flux sees the scheduler's syncs in flux-system, and may apply them in any namespace. */
export async function* checkFluxReach(
  kubernetes: Kubernetes,
  deployments: readonly Deployment[],
): Check {
  for (const name of FLUX_CONTROLLERS) {
    const watching = yield* requireWatching(deployments, name);
    const account = watching.map((one) => flagOf(one, 'default-service-account')).find(Boolean);
    if (name !== 'kustomize-controller' || !account || (await mayApply(kubernetes, account)))
      continue;
    yield problem(
      'FLUX_INCOMPATIBLE',
      `Flux applies as the service account ${account} of ${FLUX_NAMESPACE}, which may not write to the scheduler's namespaces.`,
      `On AKS, set multiTenancy.enforce=false on the microsoft.flux extension. Or run \`kubectl create clusterrolebinding kalypso-flux --clusterrole cluster-admin --serviceaccount ${FLUX_NAMESPACE}:${account}\`.`,
    );
  }
}

export async function mayApply(
  kubernetes: Kubernetes,
  account: string,
  namespace: string = FLUX_NAMESPACE,
): Promise<boolean> {
  const review = await kubernetes.send<{ status: { allowed: boolean } }>(
    'POST',
    '/apis/authorization.k8s.io/v1/subjectaccessreviews',
    {
      spec: {
        user: `system:serviceaccount:${namespace}:${account}`,
        groups: ['system:serviceaccounts', `system:serviceaccounts:${namespace}`],
        resourceAttributes: { verb: 'create', group: KALYPSO_GROUP, resource: 'environments' },
      },
    },
  );
  return review.status.allowed;
}
