import type { RepositoryAddress } from '../../../constructs/github/repository-address.js';
import type { GitHub } from '../../services/github/client.js';
import type { Connection } from '../../services/connect.js';
import { Services } from '../../services/services.js';
import { commandLine } from '../../base/command-line.js';
import type { LoadedConfig } from '../../config/load.js';
import type { Reference } from '../../scheduler/model/read/schemas.js';
import { helmTemplate, kubectlKustomize } from '../../scheduler/index.js';
import { locateControlPlane } from '../../scheduler/sources/locate.js';
import { findGitHubToken, NO_GITHUB_TOKEN } from '../../services/credentials/tokens.js';
import { KalypsoError, refuse } from '../../base/errors.js';
import type { Invocation } from '../../base/invocation.js';
import type { Warning } from '../../base/io.js';
import type { Repositories } from '../../services/github/repositories.js';
import { readSettings } from '../../config/settings.js';
import { chainOf, gitopsOf, requireOriginal } from './discover.js';
import { Draft, type Folder } from './draft.js';

export interface OpenedControlPlane {
  readonly draft: Draft;
  /** An application developer's settings are empty, or name only the control plane. */
  readonly loaded: LoadedConfig;
  readonly connection: Connection;
}

export interface OpenedDraft extends OpenedControlPlane {
  readonly repositories: Repositories;
  /** The declared environments that a commit is promoted through, in order. */
  readonly chain: string[];
}

export function startDraft(
  { env, io: { signal } }: Invocation,
  github: GitHub,
  controlPlane: RepositoryAddress,
): Draft {
  const tools = { kustomize: kubectlKustomize(env, signal), helm: helmTemplate(env, signal) };
  return new Draft(github, controlPlane, { ...tools, signal });
}

/** Opens the control plane alone: the one that the settings name, or the origin of the clone around. */
export async function openControlPlane(
  invocation: Invocation,
  loaded = readSettings(invocation),
): Promise<OpenedControlPlane> {
  let connecting: Promise<Connection> | undefined;
  const connected = (): Promise<Connection> => (connecting ??= connect(invocation));
  const github = async (): Promise<GitHub> => (await connected()).services.github;
  const address = await locateControlPlane(invocation, loaded, github);
  const draft = startDraft(invocation, await github(), address);
  return { draft, loaded, connection: await connected() };
}

/** For a team's pipeline, which needs nothing else of the installation. */
export async function openControlPlaneDraft(invocation: Invocation): Promise<Draft> {
  const { draft, loaded } = await openControlPlane(invocation);
  await requireOriginal(draft, loaded);
  return draft;
}

/** Adds the GitOps repository and the chain, with a warning if the chain's order is a guess. */
export async function discover(
  opened: OpenedControlPlane,
): Promise<OpenedDraft & { readonly warnings: readonly Warning[] }> {
  const { draft, loaded } = opened;
  await requireOriginal(draft, loaded);
  const [gitops, chain] = await Promise.all([gitopsOf(draft, loaded), chainOf(draft, loaded)]);
  return { ...opened, ...chain, repositories: { controlPlane: draft.controlPlane, gitops } };
}

/** Opens the installation's repositories. It needs a GitHub token, and no file, state or cluster. */
export async function openDraft(invocation: Invocation): Promise<OpenedDraft> {
  const { warnings, ...opened } = await discover(await openControlPlane(invocation));
  for (const warning of warnings) invocation.io.tell({ type: 'warning', ...warning });
  return opened;
}

async function connect({ env, io }: Invocation): Promise<Connection> {
  const githubToken = await findGitHubToken(env, io);
  if (!githubToken) throw new KalypsoError(NO_GITHUB_TOKEN);
  return { githubToken, services: new Services(env, io, { kind: 'cli' }, githubToken.value) };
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
