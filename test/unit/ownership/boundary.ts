/**
 * The only places where the world replaces a part of the product: starting Terraform, synthesizing
 * its stack, and the three clients. Import this before anything that loads the runner.
 */
import { jest } from '@jest/globals';
import type { Kubernetes } from '../../../lib/services/kubernetes/client.js';
import type { GitHub } from '../../../lib/services/github/client.js';
import type { Azure } from '../../../lib/services/azure/client.js';
import type { ClusterAccess } from '../../../lib/services/services.js';
import './instant-sleep.js';
import { configurationOf, type TerraformCall } from './terraform.js';
import { found } from './wire.js';

export interface Outside {
  terraform(call: TerraformCall): Promise<string>;
  /** @default - the product's own client, at `GITHUB_API_URL` */
  github?(token: string | undefined): GitHub;
  azure(): Azure;
  kubernetes(place: ClusterAccess): Kubernetes;
}

let current: Outside | undefined;

/** Runs `work` with the product connected to `outside`. Only one command runs at a time. */
export function connectedTo<T>(outside: Outside, work: () => Promise<T>): Promise<T> {
  current = outside;
  return work().finally(() => (current = undefined));
}

jest.unstable_mockModule('execa', () => ({
  async execa(command: string, args: string[]) {
    if (args[0] === 'version') return { stdout: '{"terraform_version":"1.13.0"}', stderr: '' };
    throw new Error(`The world starts no program, and so not ${command}.`);
  },
}));

jest.unstable_mockModule('../../../lib/services/terraform/process.js', () => ({
  async runTerraform({ env, io }: any, folder: string, args: string[], onEvent: any, input: any) {
    io.signal.throwIfAborted();
    return found(current).terraform({ io, env, folder, args, onEvent, input });
  },
}));

jest.unstable_mockModule('../../../lib/services/terraform/synthesize.js', () => ({
  synthesize: (name: string, props: any, inputs: any) =>
    configurationOf({ kind: 'installation', name, props }, inputs),
  synthesizeMember: (name: string, props: any, inputs: any) =>
    configurationOf({ kind: 'member', name, props }, inputs),
  synthesizeEphemeral: (name: string, props: any, environment: any, inputs: any) =>
    configurationOf({ kind: 'ephemeral', name, props, environment }, inputs),
}));

const { Services } = await import('../../../lib/services/services.js');
const { githubAs } = Services.prototype;
Object.assign(Services.prototype, {
  githubAs(token: string | undefined, title?: string) {
    return found(current).github?.(token) ?? githubAs.call(this, token, title, { paced: false });
  },
  azure: async () => found(current).azure(),
  kubernetes: async (place: ClusterAccess) => found(current).kubernetes(place),
});
