/** Names that the scheduler, its chart or the seeded workflows fix. */
export const MAIN_BRANCH = 'main';
export const SEED_BRANCH = 'kalypso/seed';
export const PROMOTION_SECRET = 'CONTROL_PLANE_TOKEN';
export const PROMOTED_LABEL_STYLE = {
  color: '0e8a16',
  description: 'Carries a control-plane commit that goes on to the next environment',
};
export const FIRST_ENVIRONMENT = 'FIRST_ENVIRONMENT';
export const NEXT_ENVIRONMENT = 'NEXT_ENVIRONMENT';
export const FLUX_NAMESPACE = 'flux-system';
export const FLUX_RELEASE = 'flux';
export const FLUX_CHART = 'flux2';
export const SCHEDULER_RELEASE = 'kalypso-scheduler';
export const SCHEDULER_DEPLOYMENT = 'kalypso-scheduler-controller-manager';
export const SCHEDULER_SECRET = 'gh-repo-secret';
export const CONTROL_PLANE_SOURCE = 'control-plane';

/** The Azure tag that names the installation which created a resource. */
export const INSTALLATION_TAG = 'kalypso-bootstrap';

/** The application id of AKS's own Entra ID server, the same in every tenant. */
export const AKS_SERVER_ID = '6dae42f8-4368-4678-94ff-3960e28e3630';

export const DECLARATIONS_FOLDER = '.environments';

export function declarationPath(environment: string): string {
  return `${DECLARATIONS_FOLDER}/${environment}.yaml`;
}

export const SEEDING_MARKER_VALUE =
  'Keep this. Without it, kalypso-bootstrap writes deleted starter files again.';

/** The Actions variable that says that `main`, or an environment, has been seeded. */
export function seedingMarker(subject: string): string {
  return `KALYPSO_SEEDED_${subject}`;
}
