/** The application id of AKS's own Entra ID server, the same in every tenant. */
const AKS_SERVER_ID = '6dae42f8-4368-4678-94ff-3960e28e3630';

export const PUBLIC_CLOUD = 'AzurePublicCloud';

/** The kubeconfig that AKS gives names its cloud as kubelogin spells it. */
export const CLOUD_IN_KUBECONFIG = 'Azure(?:Public|China|USGovernment)Cloud';

/**
 * `AAD_LOGIN_METHOD` in the environment picks another login than the Azure CLI's, and
 * `AZURE_TENANT_ID` another tenant. It is no argument, because a managed identity refuses any.
 */
export function kubeloginArguments(cloud: string): string[] {
  return [
    ...['get-token', '--login', 'azurecli'],
    ...['--server-id', AKS_SERVER_ID, '--environment', cloud],
  ];
}
