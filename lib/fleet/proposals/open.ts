import type { RepositoryAddress } from '../../../constructs/github/repository-address.js';
import type { GitHub } from '../../services/github/client.js';
import { Services } from '../../services/services.js';
import { commandLine } from '../../base/command-line.js';
import type { LoadedConfig } from '../../config/load.js';
import { repositoryOf } from '../../config/stack-props.js';
import type { Reference } from '../../scheduler/model/read/schemas.js';
import { kubectlKustomize } from '../../scheduler/index.js';
import { findGitHubToken, NO_GITHUB_TOKEN } from '../../services/credentials/tokens.js';
import { KalypsoError, refuse } from '../../base/errors.js';
import type { Invocation } from '../../base/invocation.js';
import { type Repositories, repositoriesOf } from '../../services/github/repositories.js';
import { readSettings, requireComplete } from '../../config/settings.js';
import { Draft, type Folder } from './draft.js';

export function startDraft(
  { env, io: { signal } }: Invocation,
  github: GitHub,
  controlPlane: RepositoryAddress,
): Draft {
  return new Draft(github, controlPlane, { kustomize: kubectlKustomize(env, signal), signal });
}

/** Opens the installation's repositories. It needs no Terraform, state or cluster. */
export async function openDraft(
  invocation: Invocation,
): Promise<{ draft: Draft; loaded: LoadedConfig; repositories: Repositories }> {
  const loaded = requireComplete(readSettings(invocation));
  const github = await connect(invocation);
  const repositories = await repositoriesOf(loaded.config, github);
  return { draft: startDraft(invocation, github, repositories.controlPlane), loaded, repositories };
}

/** Opens the control plane alone, for a team's pipeline that knows nothing else of the installation. */
export async function openControlPlaneDraft(invocation: Invocation): Promise<Draft> {
  const { config, given } = readSettings(invocation);
  if (!config.repositories.create && !('repositories.controlPlane' in given)) {
    const remedy = 'Add --control-plane-repo <owner>/<name>, or run this beside kalypso.yaml.';
    refuse('CONFIG_MISSING', 'No control-plane repository is chosen.', remedy);
  }
  const github = await connect(invocation);
  const { owner, name } = repositoryOf(config, 'controlPlane');
  const address = { owner: owner ?? (await github.users.getAuthenticated()).data.login, name };
  return startDraft(invocation, github, address);
}

async function connect({ env, io }: Invocation): Promise<GitHub> {
  const token = await findGitHubToken(env, io);
  if (!token) throw new KalypsoError(NO_GITHUB_TOKEN);
  return new Services(env, io, { kind: 'cli' }, token.value).github;
}

/** The folder that an Environment or a BaseRepo names, which must be in the control plane. */
export function ownFolder(
  draft: Draft,
  { title, reference }: { readonly title: string; readonly reference: Reference },
): Folder {
  if (!draft.remote.isOwn(reference)) {
    refuse(
      'CONTROL_PLANE_INVALID',
      `${title} is read from another repository, so a pull request here would have no effect.`,
      `After a fork, run \`${commandLine('upgrade')}\` and merge what it proposes.`,
    );
  }
  return { repository: draft.controlPlane, branch: reference.branch, path: reference.path };
}
