/** The names by which a member, the health gate and the runner find each other. */

/** Starts the name of each Actions variable of the GitOps repository that registers a member. */
export const REGISTRATION_PREFIX = 'KALYPSO_MEMBER_';

/** A registration's value, as JSON. The seeded health gate reads it, so it is a stored format. */
export interface Registration {
  readonly environments: readonly string[];
  readonly clusterType: string;
  readonly healthTimeoutMinutes: number;
}

export function registrationName(member: string): string {
  return REGISTRATION_PREFIX + member.toUpperCase().replaceAll('-', '_');
}

export function registeredMember(variable: string): string {
  return variable.slice(REGISTRATION_PREFIX.length).toLowerCase().replaceAll('_', '-');
}

/** The name of a member's Helm release, and of its Secret and service account. */
export function memberRelease(member: string): string {
  return `kalypso-member-${member}`;
}

/** No environment is named kalypso, so this differs from every sync that the scheduler makes. */
export function rootSync(member: string, environment: string): string {
  return `kalypso-${member}-${environment}`;
}

/** The context of the commit status in which a member reports its root sync. */
export function reportContext(member: string, environment: string): string {
  return `kalypso/member/${member}/${environment}`;
}

/** Starts the context of a status that names what failed a health check, as `Kind/namespace/name`. */
export function causeContext(member: string, environment: string): string {
  return `kalypso/cause/${member}/${environment}: `;
}

/** Tells our `prune: disabled`, which only a merge must respect, from a team's own. */
export const KEEP_LABEL = 'kalypso-bootstrap/keep';

/** What the root sync and the seeded templates put on everything that outlives a workload. */
export const KEPT_LABELS = {
  'kustomize.toolkit.fluxcd.io/prune': 'disabled',
  [KEEP_LABEL]: 'true',
} as const;

/** The label that frees a platform service's namespace from the rules for tenants. */
export const PLATFORM_LABEL = 'kalypso-bootstrap/platform-service';

export const POD_SECURITY_LABEL = 'pod-security.kubernetes.io/enforce';

/** Flux also reports other progress as a success, so only this description means healthy. */
export const HEALTHY_DESCRIPTION = 'reconciliation succeeded';
