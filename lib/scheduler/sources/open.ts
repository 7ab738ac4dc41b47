/** Finds the control plane that `validate` or `preview` is asked about, and reads it. */
import { existsSync } from 'node:fs';
import path from 'node:path';
import {
  isRepositoryAddress,
  parseRepositoryAddress,
  type RepositoryAddress,
} from '../../../constructs/github/repository-address.js';
import type { GitHub } from '../../services/github/client.js';
import type { CheckedControlPlane } from '../model/control-plane.js';
import { helmTemplate } from './helm.js';
import { kubectlKustomize } from './kubectl.js';
import type { Sources } from '../model/read/sources.js';
import { checkFolder, type FolderOptions } from './validate-folder.js';
import { messageOf, refuse } from '../../base/errors.js';
import type { Io } from '../../base/io.js';
import type { CommonOptions, Invocation } from '../../base/invocation.js';

export interface SourceOptions extends CommonOptions {
  /** Folders to read in place of repositories, each as `<repository>=<folder>`. */
  readonly source?: string | readonly string[];
}

interface Scope extends Pick<FolderOptions, 'only' | 'readsTargets'> {
  readonly foldersAreOffline?: boolean;
}

/** `argument` is a folder, a repository, or empty for the installation's own. */
export async function readControlPlane(
  invocation: Invocation<SourceOptions>,
  argument: string,
  { foldersAreOffline, ...scope }: Scope,
): Promise<CheckedControlPlane> {
  const { env, io, cwd } = invocation;
  const kustomize = kubectlKustomize(env, io.signal);
  const options: FolderOptions = {
    env,
    ...scope,
    kustomize,
    helm: helmTemplate(env, io.signal),
    signal: io.signal,
    sourceFolders: sourceFoldersOf(invocation),
  };
  const folder = path.resolve(cwd, argument);
  if (
    argument !== '' &&
    (existsSync(folder) || /^[./~]/.test(argument) || !isRepositoryAddress(argument))
  ) {
    let sources: Promise<Sources> | undefined;
    const remote = (): Promise<Sources> => (sources ??= gitHubSources(invocation));
    return checkFolder(folder, foldersAreOffline ? options : { ...options, remote });
  }
  const named = argument ? parseArgument(argument) : undefined;
  const [github, { validateRepository }] = await Promise.all([
    connect(env, io),
    import('./validate-repository.js'),
  ]);
  return validateRepository(github, named ?? (await installedAddress(invocation, github)), options);
}

function sourceFoldersOf({ options, cwd }: Invocation<SourceOptions>): Map<string, string> {
  return new Map(
    [options.source ?? []].flat().map((given) => {
      const [, repository = '', folder] = /^([^=]+)=(.+)$/s.exec(given) ?? [];
      if (!folder || !isRepositoryAddress(repository))
        refuse(
          'USAGE',
          '--source needs a repository and a folder.',
          'Write --source owner/name=../folder.',
        );
      return [repository, path.resolve(cwd, folder)];
    }),
  );
}

/** The client takes long to load, and a folder may need nothing from GitHub. */
async function connect(env: NodeJS.ProcessEnv, io: Io): Promise<GitHub> {
  const [{ Services }, { findGitHubToken }] = await Promise.all([
    import('../../services/services.js'),
    import('../../services/credentials/tokens.js'),
  ]);
  const token = await findGitHubToken(env, io);
  return new Services(env, io, { kind: 'cli' }, token?.value).github;
}

/** A public repository needs no token, so nobody is asked for one. */
async function gitHubSources({ env, io }: Invocation): Promise<Sources> {
  const { GitHubSources } = await import('./github-sources.js');
  return new GitHubSources(await connect(env, { ...io, prompts: undefined }), undefined);
}

async function installedAddress(
  invocation: Invocation,
  github: GitHub,
): Promise<RepositoryAddress> {
  const [{ locateControlPlane }, { readSettings }] = await Promise.all([
    import('./locate.js'),
    import('../../config/settings.js'),
  ]);
  return locateControlPlane(invocation, readSettings(invocation), () => Promise.resolve(github));
}

function parseArgument(text: string): RepositoryAddress {
  try {
    return parseRepositoryAddress(text);
  } catch (error) {
    return refuse('USAGE', messageOf(error), 'Give a folder, or a repository on github.com.');
  }
}
