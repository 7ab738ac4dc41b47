/** The installation that a command reads: as the settings describe it, or as its control plane shows it. */
import { KalypsoError } from '../../base/errors.js';
import type { Invocation } from '../../base/invocation.js';
import type { Warning } from '../../base/io.js';
import type { LoadedConfig } from '../../config/load.js';
import { isComplete, readSettings } from '../../config/settings.js';
import { connect, type Connection } from '../../services/connect.js';
import { NO_GITHUB_TOKEN } from '../../services/credentials/tokens.js';
import { type Repositories, repositoriesOf } from '../../services/github/repositories.js';
import { discover, openControlPlane } from '../proposals/open.js';

export interface Observed {
  readonly loaded: LoadedConfig;
  readonly connection: Connection;
  readonly repositories: Repositories;
  /** Whether the settings name no cluster and no members, so that only GitHub can be read. */
  readonly isDiscovered: boolean;
  readonly warnings: readonly Warning[];
}

export async function openInstallation(invocation: Invocation): Promise<Observed> {
  const given = readSettings(invocation);
  if (isComplete(given)) {
    const connection = await connect(invocation, given.config);
    if (!connection.githubToken) throw new KalypsoError(NO_GITHUB_TOKEN);
    const repositories = await repositoriesOf(given.config, connection.services.github);
    return { loaded: given, connection, repositories, isDiscovered: false, warnings: [] };
  }
  const { draft, chain, ...found } = await discover(await openControlPlane(invocation, given));
  const outside = (await draft.declarations()).filter(({ name }) => !chain.includes(name));
  const environments = [
    ...chain.map((name) => ({ name })),
    ...outside.map(({ name }) => ({ name, ephemeral: true })),
  ];
  const loaded = { ...given, config: { ...given.config, environments } };
  return { ...found, loaded, isDiscovered: true };
}
