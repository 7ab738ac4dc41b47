import { expect, jest, test } from '@jest/globals';
import {
  azureLoginFrom,
  kubeloginEnvironment,
} from '../../lib/services/credentials/azure-login.js';

// The real ones would start the Azure CLI.
const execa = jest.fn<any>();
jest.unstable_mockModule('execa', () => ({ execa }));
const AzureCliCredential = jest.fn();
jest.unstable_mockModule('@azure/identity', () => ({ AzureCliCredential }));
const { cloudOf } = await import('../../lib/services/azure/sign-in.js');
const { inSubscription } = await import('../../lib/services/credentials/azure-cli.js');
const { Services } = await import('../../lib/services/services.js');

const io: any = { signal: new AbortController().signal, onClose() {} };
const cloudNamed = (ARM_ENVIRONMENT: string) => cloudOf({ ARM_ENVIRONMENT }, { io } as any);

test.each([
  ['', 'management.azure.com'],
  ['Global', 'management.azure.com'],
  ['CHINA', 'management.chinacloudapi.cn'],
  ['usgovernmentL4', 'management.usgovcloudapi.net'],
  ['dod', 'management.usgovcloudapi.net'],
])('the cloud "%s" is at %s', async (name, host) => {
  expect((await cloudNamed(name)).resourceManager).toBe(`https://${host}`);
});

test('an unknown cloud is refused, and never taken for the public one', async () => {
  await expect(cloudNamed('germany')).rejects.toThrow('ARM_ENVIRONMENT is germany');
});

test.each([
  [{ tenantId: 'home', subscriptionId: 'elsewhere' }, { subscription: 'elsewhere' }],
  [{ tenantId: 'home' }, { tenantId: 'home' }],
])('the Azure CLI with %j is asked for %j', async (login, options) => {
  await new Services({}, io, { kind: 'cli', ...login }).azure();
  expect(AzureCliCredential).toHaveBeenLastCalledWith(options);
});

test.each([
  ['AT-HOME', {}],
  ['abroad', { AZURE_TENANT_ID: 'other' }],
  ['unknown', {}],
])('for the subscription %s, kubelogin gets %j', async (subscription, expected) => {
  const accounts = [
    { id: 'at-home', tenantId: 'home', isDefault: true },
    { id: 'abroad', tenantId: 'other', isDefault: false },
  ];
  execa.mockResolvedValue({ stdout: JSON.stringify(accounts) });
  const login = await inSubscription({ kind: 'cli' }, subscription, {});
  expect(kubeloginEnvironment(login)).toEqual(expected);
});

const APPLICATION = { ARM_TENANT_ID: 'tenant', ARM_CLIENT_ID: 'client' };

test.each([
  [
    { ARM_USE_MSI: 'true', ARM_CLIENT_ID: 'client' },
    { AAD_LOGIN_METHOD: 'msi', AZURE_CLIENT_ID: 'client' },
  ],
  [
    { ...APPLICATION, ARM_USE_OIDC: 'true', ARM_OIDC_TOKEN_FILE_PATH: 'token.jwt' },
    {
      AAD_LOGIN_METHOD: 'workloadidentity',
      AZURE_TENANT_ID: 'tenant',
      AZURE_CLIENT_ID: 'client',
      AZURE_FEDERATED_TOKEN_FILE: 'token.jwt',
    },
  ],
  [{}, {}],
])('kubelogin signs in as Terraform does with %j', (env, expected) => {
  expect(kubeloginEnvironment(azureLoginFrom(env))).toEqual(expected);
});
