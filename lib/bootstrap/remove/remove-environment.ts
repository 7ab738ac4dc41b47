/** `env remove`: takes one environment out of the promotion chain, the cluster and the state. */
import { fullName } from '../../../constructs/github/repository-address.js';
import { recordAddress, ROLES } from '../../../constructs/terraform/state-addresses.js';
import { KalypsoError, refuse, type RemovalResult } from '../../base/errors.js';
import { mayBeStale } from '../../config/settings.js';
import type { LiveInstallation } from '../stack/live-installation.js';
import type { Kept } from './kept.js';
import { relinkPast, unneededLinks } from './promotion-chain.js';
import { runRemoval } from './run.js';
import { stateWithout } from './dependents.js';
import { repositoryChanged } from '../resources/locations.js';
import type { PlannedChange } from '../../base/io.js';
import { branch } from '../resources/github/git.js';
import { ofKind } from '../resources/resource-kind.js';
import type { FindUsers } from './users.js';
import {
  droppedEnvironments,
  environmentAddresses,
  type EnvironmentRemoval,
  planEnvironments,
} from './environment.js';

/** The settings of `live` no longer list the environment. `save` takes it out of the file. */
export async function removeOneEnvironment(
  live: LiveInstallation,
  request: EnvironmentRemoval,
  findUsers: FindUsers,
  save?: () => void,
): Promise<RemovalResult & { readonly changes: readonly PlannedChange[] }> {
  const { name, deleteBranches } = request;
  const { ephemeral } = live.installation.target;
  const other = droppedEnvironments(live).find((one) => one !== name);
  if (other !== undefined) {
    refuse(
      'DESTROY_REFUSED',
      `The state has the environment ${other}, which the configuration file lacks, so the chain is not known.`,
      `${mayBeStale(live.installation)} Or list ${other} in it. Then run \`${live.installation.io.commands.again}\` again.`,
    );
  }
  const controlPlane = live.repository('controlPlane');
  if (!ephemeral && (await live.lookAtRepository(controlPlane)).is === 'theirs')
    throw new KalypsoError(repositoryChanged(controlPlane, live.installation.io.commands));
  const { removal, left } = await planEnvironments(live, [request], findUsers);
  const relinks = ephemeral ? [] : await relinkPast(live, name);
  const branches = ofKind(live.resources, branch).filter(({ environment }) => environment === name);
  const alsoKept: Kept[] = [];
  const keep = (what: string, why: string): number => alsoKept.push({ what, why, location: {} });
  if (!deleteBranches)
    for (const one of branches) keep(live.kinds.describe(one), '--delete-branches was not given');
  else if (!ephemeral && branches.length === 0)
    keep(`the branches of ${name}`, 'this installation did not create them');
  // One that was moved out of the token's sight looks the same as one that was deleted.
  for (const repository of ROLES.map((role) => live.repository(role)))
    if ((await live.lookAtRepository(repository)).is === 'absent')
      keep(`whatever ${name} had in ${fullName(repository)}`, 'it is not found');
  const result = await runRemoval(
    {
      live,
      removal,
      relinks,
      alsoKept: [...alsoKept, ...left],
      finish: save,
      stateAfter(isDone) {
        // After a failure, the state must still say that the rest of the environment is ours.
        if (!isDone) return live.state;
        if (ephemeral)
          return stateWithout(
            live,
            () => true,
            () => true,
          );
        const links = unneededLinks(live, relinks);
        return live.state.without([
          ...environmentAddresses(live.state, name),
          ...links,
          ...links.map(recordAddress),
        ]);
      },
    },
    { question: `Remove ${name}?` },
  );
  const changes = relinks.map(({ action, resource, description }) => ({
    action,
    address: resource?.address,
    description,
  }));
  return { ...result, changes };
}
