import { execa } from 'execa';
import satisfies from 'semver/functions/satisfies.js';
import { TERRAFORM_RANGE } from '../../../constructs/terraform/provider-ranges.js';
import { isInstalled } from '../../base/tools.js';
import { type Check, problem, type SyncCheck, warning } from './check.js';

type Tool = 'terraform' | 'az' | 'kubelogin' | 'kubectl' | 'git';

const INSTALL: Readonly<Record<Tool, { readonly macOS: string; readonly Linux: string }>> = {
  terraform: {
    macOS: 'brew install hashicorp/tap/terraform (or: brew install opentofu)',
    Linux: 'sudo snap install --classic terraform (or: opentofu)',
  },
  az: {
    macOS: 'brew install azure-cli',
    Linux: 'curl -sL https://aka.ms/InstallAzureCLIDeb | sudo bash',
  },
  kubelogin: { macOS: 'brew install Azure/kubelogin/kubelogin', Linux: 'sudo az aks install-cli' },
  kubectl: { macOS: 'brew install kubectl', Linux: 'sudo snap install --classic kubectl' },
  git: { macOS: 'brew install git', Linux: 'sudo apt-get install git' },
};

function howToInstall(tool: Tool): string {
  return `Install it.\n  macOS: ${INSTALL[tool].macOS}\n  Linux: ${INSTALL[tool].Linux}`;
}

/** Whether the tool is there. `why` finishes the sentence "It is needed ...". */
export function* requireTool(tool: Tool, why: string, env: NodeJS.ProcessEnv): SyncCheck<boolean> {
  if (isInstalled(tool, env)) return true;
  yield problem(
    'TOOL_MISSING',
    `${tool} is not installed. It is needed ${why}.`,
    howToInstall(tool),
  );
  return false;
}

export function* suggestTools(env: NodeJS.ProcessEnv): SyncCheck {
  for (const tool of (['kubectl', 'git'] as const).filter((name) => !isInstalled(name, env))) {
    const message = `${tool} is not installed. The bootstrap does not need it, but your next steps will.`;
    yield warning('TOOL_SUGGESTED', message, howToInstall(tool));
  }
}

/** The command to run: the one that CDKTF's `TERRAFORM_BINARY_NAME` names, else the first found. */
export async function* findTerraform(env: NodeJS.ProcessEnv): Check<string | undefined> {
  const candidates = env.TERRAFORM_BINARY_NAME
    ? [env.TERRAFORM_BINARY_NAME]
    : ['terraform', 'tofu'];
  const command = candidates.find((name) => isInstalled(name, env));
  if (command === undefined) {
    const message = `${candidates.join(' or ')} is not installed. Terraform or OpenTofu ${TERRAFORM_RANGE} makes every change.`;
    yield problem('TOOL_MISSING', message, howToInstall('terraform'));
    return undefined;
  }
  const { stdout, stderr } = await execa(command, ['version', '-json'], {
    env: { ...env, CHECKPOINT_DISABLE: '1' },
    reject: false,
    stdin: 'ignore',
  });
  const version = /\d+\.\d+\.\d+/.exec(stdout)?.[0];
  if (version && satisfies(version, TERRAFORM_RANGE)) return command;
  const found = version ? `is version ${version}` : `does not say its version (${stderr.trim()})`;
  yield problem(
    'TOOL_TOO_OLD',
    `${command} ${found}, and ${TERRAFORM_RANGE} is needed.`,
    howToInstall('terraform'),
  );
  return undefined;
}
