import { accessSync, constants, mkdirSync } from 'node:fs';
import { homedir } from 'node:os';
import path from 'node:path';
import {
  type AzureLogin,
  azureVariable,
  claimsOf,
  kubeloginEnvironment,
} from '../credentials/azure-login.js';
import { serveAzureToken } from './token-server.js';
import type { Io } from '../../base/io.js';

/** Variables that would override the stack's owner or cluster, or change what a command does. */
const OVERRIDING =
  /^(GITHUB_(OWNER|ORGANIZATION|APP_\w+)|KUBE_\w+|HELM_(KUBE\w+|NAMESPACE|DRIVER)|TF_(CLI_ARGS\w*|DATA_DIR|WORKSPACE))$/;

const SHARED_WITH_SDK = [
  'TENANT_ID',
  'CLIENT_ID',
  'CLIENT_SECRET',
  'SUBSCRIPTION_ID',
  'CLIENT_CERTIFICATE_PASSWORD',
];

export interface TerraformCredentials {
  readonly githubToken?: string;
  readonly githubApiUrl: string;
  readonly azure: AzureLogin;
}

export async function terraformEnvironment(
  env: NodeJS.ProcessEnv,
  { githubToken, githubApiUrl, azure }: TerraformCredentials,
  io: Io,
): Promise<NodeJS.ProcessEnv> {
  return {
    ...Object.fromEntries(Object.entries(env).filter(([name]) => !OVERRIDING.test(name))),
    ...Object.fromEntries(SHARED_WITH_SDK.map((name) => [`ARM_${name}`, azureVariable(env, name)])),
    ...(await azureOverrides(azure, io)),
    ...kubeloginEnvironment(azure),
    GITHUB_TOKEN: githubToken,
    // The provider appends /api/v3 by itself.
    GITHUB_BASE_URL: `${githubApiUrl.replace(/\/api\/v3$/, '')}/`,
    TF_IN_AUTOMATION: '1',
    TF_PLUGIN_CACHE_DIR: pluginCache(env),
    // A new workspace has no lock file, and would otherwise overwrite a provider that another run uses.
    TF_PLUGIN_CACHE_MAY_BREAK_DEPENDENCY_LOCK_FILE: 'true',
  };
}

async function azureOverrides(login: AzureLogin, io: Io): Promise<NodeJS.ProcessEnv> {
  if (login.kind === 'oidc')
    return { ARM_USE_OIDC: 'true', ARM_OIDC_TOKEN_FILE_PATH: login.tokenFile };
  if (login.kind !== 'token') return {};
  return {
    ARM_USE_MSI: 'true',
    ARM_MSI_ENDPOINT: await serveAzureToken(login.token, io),
    ARM_TENANT_ID: claimsOf(login.token)?.tid,
    // The provider would prefer each of these to the token endpoint.
    MSI_ENDPOINT: undefined,
    ARM_CLIENT_SECRET: undefined,
    ARM_CLIENT_CERTIFICATE_PATH: undefined,
    ARM_USE_OIDC: undefined,
  };
}

/** The providers weigh 570 MB, so installations share them, unless the user has a set-up of their own. */
function pluginCache(env: NodeJS.ProcessEnv): string | undefined {
  if (env.TF_PLUGIN_CACHE_DIR ?? env.TF_CLI_CONFIG_FILE) return env.TF_PLUGIN_CACHE_DIR;
  const cache = path.join(
    env.XDG_CACHE_HOME ?? path.join(env.HOME ?? homedir(), '.cache'),
    'kalypso-bootstrap',
    'providers',
  );
  try {
    mkdirSync(cache, { recursive: true });
    accessSync(cache, constants.W_OK);
    return cache;
  } catch {
    // With a read-only home, as in many containers, each installation keeps its own.
    return undefined;
  }
}

/**
 * Helm fails on any stale entry in the user's repository list, so it gets an empty list. Registry
 * logins are kept.
 */
export function helmEnvironment(workingFolder: string): NodeJS.ProcessEnv {
  const home = path.join(workingFolder, '.helm');
  return {
    HELM_CACHE_HOME: home,
    HELM_REPOSITORY_CACHE: path.join(home, 'repository'),
    HELM_REPOSITORY_CONFIG: path.join(home, 'repositories.yaml'),
  };
}
