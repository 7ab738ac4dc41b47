interface Application {
  readonly tenantId: string;
  readonly clientId: string;
}

/** The one way to sign in to Azure that the environment asks for. Nothing is ever probed. */
export type AzureLogin =
  | { readonly kind: 'token'; readonly token: string }
  | ({ readonly kind: 'secret'; readonly secret: string } & Application)
  | ({
      readonly kind: 'certificate';
      /** The provider reads only PKCS#12, and the SDK only PEM. */
      readonly pkcs12Path?: string;
      readonly pemPath?: string;
      readonly password?: string;
    } & Application)
  | ({
      readonly kind: 'oidc';
      readonly tokenFile?: string;
      /** Whether GitHub Actions gives out the token. */
      readonly isInActions: boolean;
    } & Application)
  | { readonly kind: 'managed-identity'; readonly clientId?: string }
  | {
      readonly kind: 'cli';
      readonly tenantId?: string;
      readonly subscriptionId?: string;
      /** The subscription's tenant, if that is not the CLI's current one. */
      readonly otherTenantId?: string;
    };

/** The provider reads `ARM_<name>` and the SDK `AZURE_<name>`. Either serves both. */
export function azureVariable(env: NodeJS.ProcessEnv, name: string): string | undefined {
  return [env[`ARM_${name}`], env[`AZURE_${name}`]].map((value) => value?.trim()).find(Boolean);
}

/** A cluster's place, in the environment's subscription unless it names one. */
export function withSubscription<T extends { readonly subscriptionId?: string }>(
  place: T,
  env: NodeJS.ProcessEnv,
): T {
  return {
    ...place,
    subscriptionId: place.subscriptionId ?? azureVariable(env, 'SUBSCRIPTION_ID'),
  };
}

export function azureLoginFrom(env: NodeJS.ProcessEnv): AzureLogin {
  const token = env.AZURE_TOKEN?.trim();
  if (token) return { kind: 'token', token };
  const tenantId = azureVariable(env, 'TENANT_ID');
  const clientId = azureVariable(env, 'CLIENT_ID');
  const isOn = (name: string): boolean => ['true', '1'].includes(env[name]?.toLowerCase() ?? '');
  if (isOn('ARM_USE_MSI')) return { kind: 'managed-identity', clientId };
  if (tenantId && clientId) {
    const application = { tenantId, clientId };
    const secret = azureVariable(env, 'CLIENT_SECRET');
    const { ARM_CLIENT_CERTIFICATE_PATH: pkcs12Path, AZURE_CLIENT_CERTIFICATE_PATH: pemPath } = env;
    const password = azureVariable(env, 'CLIENT_CERTIFICATE_PASSWORD');
    if (azureVariable(env, 'CLIENT_CERTIFICATE_PATH'))
      return { kind: 'certificate', pkcs12Path, pemPath, password, ...application };
    if (secret) return { kind: 'secret', secret, ...application };
    if (isOn('ARM_USE_OIDC') || env.AZURE_FEDERATED_TOKEN_FILE) {
      const tokenFile = env.ARM_OIDC_TOKEN_FILE_PATH ?? env.AZURE_FEDERATED_TOKEN_FILE;
      const isInActions = Boolean(env.ACTIONS_ID_TOKEN_REQUEST_URL);
      return { kind: 'oidc', tokenFile, isInActions, ...application };
    }
  }
  return { kind: 'cli', tenantId };
}

export interface TokenClaims {
  readonly aud?: string;
  readonly exp?: number;
  readonly tid?: string;
}

/** The claims of an access token, unverified. Undefined if it is not a JWT. */
export function claimsOf(token: string): TokenClaims | undefined {
  try {
    return JSON.parse(
      Buffer.from(token.split('.')[1] ?? '', 'base64url').toString(),
    ) as TokenClaims;
  } catch {
    return undefined;
  }
}

/** What makes `kubelogin` sign in as Terraform does. It has no method where it can only use the Azure CLI. */
export function kubeloginEnvironment(login: AzureLogin): Record<string, string> {
  if (login.kind === 'managed-identity')
    return { AAD_LOGIN_METHOD: 'msi', ...(login.clientId && { AZURE_CLIENT_ID: login.clientId }) };
  if (login.kind === 'cli' && login.otherTenantId) return { AZURE_TENANT_ID: login.otherTenantId };
  if (!('clientId' in login)) return {};
  const application = { AZURE_TENANT_ID: login.tenantId, AZURE_CLIENT_ID: login.clientId };
  if (login.kind === 'oidc') {
    const { tokenFile, isInActions } = login;
    if (!tokenFile && !isInActions) return {};
    const file = tokenFile && { AZURE_FEDERATED_TOKEN_FILE: tokenFile };
    return { ...application, ...file, AAD_LOGIN_METHOD: 'workloadidentity' };
  }
  return {
    ...application,
    AAD_LOGIN_METHOD: 'spn',
    ...(login.kind === 'secret'
      ? { AZURE_CLIENT_SECRET: login.secret }
      : {
          AZURE_CLIENT_CERTIFICATE_PATH: login.pkcs12Path ?? '',
          AZURE_CLIENT_CERTIFICATE_PASSWORD: login.password ?? '',
        }),
  };
}
