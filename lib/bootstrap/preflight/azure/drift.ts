/** What others have set on our resources in Azure, and Terraform would undo or never settle. */
import { INSTALLATION_TAG } from '../../../../constructs/layout.js';
import { MARK_TAG } from '../../../../constructs/marks.js';
import { ADDRESS } from '../../../../constructs/terraform/state-addresses.js';
import type { AksCluster, AzureResource } from '../../../services/azure/client.js';
import { setting, type SyncCheck, warning } from '../check.js';
import type { CheckContext } from '../context.js';

/** A tag that these settings have never named is someone else's, and stays. */
export function* checkOthersTags(
  { config, state }: CheckContext,
  resources: readonly (Pick<AzureResource, 'tags'> | undefined)[],
): SyncCheck {
  const { tags = {}, ignoreTags = [] } = config.cluster;
  const earlier = (state.record(ADDRESS.clusterTags)?.keys ?? []) as string[];
  const others = resources
    .flatMap((one) => Object.keys(one?.tags ?? {}))
    .filter((key) => ![INSTALLATION_TAG, MARK_TAG, ...earlier].includes(key));
  const ignored = [...new Set([...ignoreTags, ...others])].filter(
    (key) => !Object.hasOwn(tags, key),
  );
  if (ignored.join('\n') !== ignoreTags.join('\n')) yield setting('cluster.ignoreTags', ignored);
}

/** Returns whether this run changes who may reach the API server. */
export function* checkRanges(
  { config }: CheckContext,
  { name, properties }: AksCluster,
): SyncCheck<boolean> {
  const wanted = config.cluster.authorizedIpRanges;
  const found = properties.apiServerAccessProfile?.authorizedIPRanges ?? [];
  if (wanted === undefined && found.length > 0) {
    yield warning(
      'IP_RANGES_KEPT',
      `The AKS cluster ${name} admits only ${found.join(', ')}. The settings name no ranges, so these stay.`,
      'List them in cluster.authorizedIpRanges, or lift them by setting it to [].',
    );
  }
  if (wanted?.length === 0 && found.length > 0) yield { change: { type: 'lift-ranges' } };
  return wanted !== undefined && wanted.toSorted().join() !== found.toSorted().join();
}
