import type { RepositoryAddress } from '../../../../constructs/github/repository-address.js';
import { type GitHub, readFile } from '../../../services/github/client.js';
import { remembered } from '../../../base/collections.js';
import { versionIn } from '../../status/gate/proof.js';

interface Served {
  readonly environment: string;
  readonly clusterType: string;
}

/** Finds the workload and version behind a Flux object of a member. Each folder is read once. */
export function versionReader(
  github: GitHub,
  gitops: RepositoryAddress,
): (member: Served, object: string) => Promise<string | undefined> {
  const versions = new Map<string, Promise<string | undefined>>();
  return async ({ environment, clusterType }, object) => {
    const inFolder = (target: string): Promise<string | undefined> =>
      remembered(versions, `${environment}/${clusterType}/${target}`, async () => {
        const [reconciler, namespace] = await Promise.all(
          ['reconciler', 'namespace'].map((file) =>
            readFile(github, gitops, environment, `${clusterType}/${target}/${file}.yaml`),
          ),
        );
        return versionIn(reconciler?.text ?? '', namespace?.text ?? '');
      });
    // The seeded templates name a sync after the target's namespace, and add a hash for its source.
    const prefix = `${environment}-${clusterType}-`;
    if (!object.startsWith(prefix)) return undefined;
    const target = object.slice(prefix.length);
    return (await inFolder(target)) ?? inFolder(target.replace(/-[0-9a-f]{8}$/, ''));
  };
}
