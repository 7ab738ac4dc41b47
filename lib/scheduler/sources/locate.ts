/** Finds the control plane: the one that the settings name, or else the origin of the clone around. */
import path from 'node:path';
import { fullName, type RepositoryAddress } from '../../../constructs/github/repository-address.js';
import { DECLARATIONS_FOLDER, MAIN_BRANCH } from '../../../constructs/layout.js';
import { messageOf, refuse } from '../../base/errors.js';
import type { Invocation } from '../../base/invocation.js';
import type { LoadedConfig } from '../../config/load.js';
import { isComplete } from '../../config/settings.js';
import { repositoryOf } from '../../config/stack-props.js';
import { at, type GitHub } from '../../services/github/client.js';
import { unlessAbsent } from '../../services/http.js';
import { addressIn } from '../model/read/addresses.js';
import { ReadBudget } from '../model/read/budget.js';
import { Clone, cloneAround } from './clone.js';

/** `connect` is called only where GitHub is needed, so that nobody is asked for a token in vain. */
export async function locateControlPlane(
  invocation: Invocation,
  loaded: LoadedConfig,
  connect: () => Promise<GitHub>,
): Promise<RepositoryAddress> {
  const { config, given } = loaded;
  const { commands } = invocation.io;
  if (!config.repositories.create && !('repositories.controlPlane' in given)) {
    commands.withoutFile = {};
    return originOf(invocation, connect);
  }
  const { owner, name } = repositoryOf(config, 'controlPlane');
  const login = owner ?? (await (await connect()).users.getAuthenticated()).data.login;
  const address = { owner: login, name };
  if (!isComplete(loaded)) commands.withoutFile = { controlPlane: fullName(address) };
  return address;
}

async function originOf(
  { cwd, env }: Invocation,
  connect: () => Promise<GitHub>,
): Promise<RepositoryAddress> {
  const folder = cloneAround(path.resolve(cwd, '.git')) ?? cwd;
  const clone = await Clone.open(folder, env, new ReadBudget()).catch((error: unknown) =>
    notChosen(` Git cannot read this clone: ${messageOf(error)}`),
  );
  if (!clone) return notChosen('');
  const address =
    addressIn(clone.origin ?? '') ?? notChosen(' This clone has no origin on github.com.');
  const { repos } = await connect();
  const declarations = { ...at(address), ref: MAIN_BRANCH, path: DECLARATIONS_FOLDER };
  if (await unlessAbsent(repos.getContent(declarations))) return address;
  return notChosen(
    ` This is a clone of ${fullName(address)}, which is no control plane, or this token cannot see it.`,
  );
}

function notChosen(why: string): never {
  refuse(
    'CONFIG_MISSING',
    `No control-plane repository is chosen.${why}`,
    'Add --control-plane-repo <owner>/<name>, or run this in a clone of the control plane, or beside kalypso.yaml.',
  );
}
