import { existsSync } from 'node:fs';
import path from 'node:path';
import {
  isRepositoryAddress,
  parseRepositoryAddress,
} from '../../constructs/github/repository-address.js';
import { type Finding, validateFolder } from '../control-plane/index.js';
import { EXIT, KalypsoError, messageOf } from '../errors.js';
import type { Invocation } from '../installation/invocation.js';

export interface ValidateResult {
  readonly exitCode: number;
  readonly valid: boolean;
  readonly findings: readonly Finding[];
}

export async function validate(invocation: Invocation, argument: string): Promise<ValidateResult> {
  const folder = path.resolve(invocation.cwd, argument);
  const isFolder =
    argument !== '' &&
    (existsSync(folder) || /^[./~]/.test(argument) || !isRepositoryAddress(argument));
  const findings = await (isFolder
    ? validateFolder(folder)
    : validateOnGitHub(invocation, argument));
  const valid = findings.every(({ severity }) => severity !== 'error');
  return { exitCode: valid ? EXIT.done : EXIT.checkFailed, valid, findings };
}

/** The repository that is named, else the installation's own. A folder needs none of these modules. */
async function validateOnGitHub(invocation: Invocation, argument: string): Promise<Finding[]> {
  const { env, io } = invocation;
  const [{ Services }, { findGitHubToken }, { repositoriesOf }, structure, settings] =
    await Promise.all([
      import('../clients/services.js'),
      import('../credentials/tokens.js'),
      import('../installation/repositories.js'),
      import('../control-plane/validate-repository.js'),
      import('../installation/settings.js'),
    ]);
  const named = argument ? parseArgument(argument) : undefined;
  const token = await findGitHubToken(env, io);
  const { github } = new Services(env, io, { kind: 'cli' }, token?.value);
  const address =
    named ??
    (
      await repositoriesOf(
        settings.requireComplete(settings.readSettings(invocation)).config,
        github,
      )
    ).controlPlane;
  return (await structure.validateRepository(github, address)).findings;
}

function parseArgument(text: string): ReturnType<typeof parseRepositoryAddress> {
  try {
    return parseRepositoryAddress(text);
  } catch (error) {
    const remedy = 'Give a folder, or a repository on github.com.';
    throw new KalypsoError({ code: 'USAGE', message: messageOf(error), remedy });
  }
}
