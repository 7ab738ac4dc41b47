import type { Kubernetes } from '../services/kubernetes/client.js';
import { refuse } from '../base/errors.js';
import type { Installation } from './stack/installation.js';
import { revisionsOf } from './resources/cluster/helm-records.js';
import { helmRelease } from './resources/cluster/helm-release.js';
import { isKind } from './resources/resource-kind.js';

/** Helm reports success even when it could not record that, and then refuses every upgrade. */
export async function requireSettledReleases(
  { journal }: Installation,
  kubernetes: Kubernetes,
): Promise<void> {
  const changes = journal.hasBegun ? (journal.record?.changes ?? []) : [];
  for (const { resource: release, status } of changes) {
    if (!isKind(release, helmRelease) || status !== 'done') continue;
    const last = (await revisionsOf(kubernetes, release.location.namespace, release.name)).at(-1);
    if (last?.status.startsWith('pending-')) {
      const message = `The Helm release ${release.name} is still ${last.status}.`;
      refuse('HELM_RELEASE_STUCK', message, 'Run the same command again.');
    }
  }
}
