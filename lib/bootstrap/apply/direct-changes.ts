/** The writes of `up` that Terraform cannot make. `docs/ownership.md` says why, for each. */
import { fullName, type RepositoryAddress } from '../../../constructs/github/repository-address.js';
import { MAIN_BRANCH } from '../../../constructs/layout.js';
import { MARK_LABEL, namespaceMark } from '../../../constructs/marks.js';
import { renderFile } from '../../../constructs/templates.js';
import { at } from '../../services/github/client.js';
import { statusOf } from '../../services/http.js';
import { refuse } from '../../base/errors.js';
import type { Preflight } from '../run-checks.js';
import { changesOfType, type Needed } from '../preflight/check.js';
import type { DirectChange } from '../resources/change.js';
import { environmentNamespace, namespace } from '../resources/cluster/namespaces-and-crds.js';
import { relink } from '../resources/github/links.js';
import type { LiveInstallation } from '../stack/live-installation.js';
import { markAsFailed } from '../resources/cluster/helm-records.js';
import { RESTART_LABEL } from '../resources/cluster/release-secrets.js';
import { clusterOf } from '../resources/cluster/waiting.js';
import { azureChanges } from './direct-azure.js';
import { createRepositories, reviewerChanges } from './direct-github.js';
import { offInChain } from './switched-off.js';
import { DEPLOYMENTS } from '../../services/kubernetes/kinds.js';

export async function directChanges(preflight: Preflight): Promise<DirectChange[]> {
  const { live, changes } = preflight;
  const { stateMove } = live.installation;
  const relinks = changesOfType(changes, 'relink').map(async ({ link, to }) => ({
    ...relink(live, link, to, 'after-apply'),
    switchesOff: await offInChain(link.from, link.to, preflight),
  }));
  return [
    ...(stateMove ? [stateMove] : []),
    ...createRepositories(preflight),
    ...reviewerChanges(preflight),
    ...changesOfType(changes, 'first-commit').map(({ repository }) =>
      firstCommit(live, repository),
    ),
    ...changesOfType(changes, 'base-commit').map(() => baseCommit(preflight)),
    ...changesOfType(changes, 'fail-release').map((release) => failRevisions(live, release)),
    ...changesOfType(changes, 'restart').flatMap((needed) => restart(live, needed)),
    ...changesOfType(changes, 'create-namespace').map(({ name }) =>
      createNamespace(preflight, name),
    ),
    ...azureChanges(preflight),
    ...(await Promise.all(relinks)),
  ];
}

/** Makes the first commit as GitHub does for a new repository, which seeding may replace. */
function firstCommit({ services }: LiveInstallation, address: RepositoryAddress): DirectChange {
  return {
    action: 'create',
    description: `write the first commit of ${fullName(address)}`,
    irreversible: true,
    when: 'before-plan',
    async run() {
      await services.github.repos.createOrUpdateFileContents({
        ...at(address),
        branch: MAIN_BRANCH,
        path: 'README.md',
        message: 'Initial commit',
        content: Buffer.from(`# ${address.name}`).toString('base64'),
      });
    },
  };
}

/** A commit with no parent and only a README. No branch points at it, so there is nothing to undo. */
function baseCommit({ live, facts: { repositories } }: Preflight): DirectChange {
  const { git } = live.services.github;
  const [controlPlane, gitops] = [
    fullName(repositories.controlPlane),
    fullName(repositories.gitops),
  ];
  return {
    action: 'create',
    description: `make a clean commit in ${gitops} for new branches to start from`,
    when: 'before-plan',
    async run() {
      const home = at(repositories.gitops);
      const content = renderFile('gitops/seed/README.md', { controlPlane, gitops });
      const tree = await git.createTree({
        ...home,
        tree: [{ path: 'README.md', mode: '100644', type: 'blob', content }],
      });
      const message = 'Seed README.md [skip ci]';
      const commit = await git.createCommit({ ...home, message, tree: tree.data.sha, parents: [] });
      return { 'repositories.gitopsBaseCommit': commit.data.sha };
    },
  };
}

/** Marks Helm's revision Secrets as failed. They are kept, because they prove the release ours. */
function failRevisions(
  live: LiveInstallation,
  { release, revisions, restores }: Needed<'fail-release'>,
): DirectChange {
  return {
    action: 'update',
    address: release.address,
    description: restores
      ? `record the Helm release ${release.name} as failed, so that Helm restores ${restores.join(', ')}`
      : `record the unfinished Helm release ${release.name} as failed, so that Helm goes on`,
    // Terraform plans no upgrade while a release is deployed.
    when: restores ? 'before-plan' : 'before-apply',
    async run() {
      const kubernetes = await clusterOf(release, live);
      for (const revision of revisions) await markAsFailed(kubernetes, revision);
    },
  };
}

/**
 * Works as `kubectl rollout restart` does. Terraform restarts the scheduler only for a new token.
 */
function restart(
  live: LiveInstallation,
  { release, deployment }: Needed<'restart'>,
): DirectChange[] {
  const { name, namespace, uid } = deployment;
  const patch = async (label: string | null, spec?: object): Promise<void> => {
    const metadata = { uid, labels: { [RESTART_LABEL]: label } };
    await (await clusterOf(release, live)).patch(DEPLOYMENTS, namespace, name, { metadata, spec });
  };
  const labelling: DirectChange = {
    action: 'update',
    description: `label ${name} as needing a restart`,
    when: 'before-apply',
    run: () => patch('true'),
  };
  const restarting: DirectChange = {
    action: 'update',
    description: `restart the pods of ${name}, so that they read the restored Secret`,
    when: 'after-apply',
    run() {
      const annotations = { 'kubectl.kubernetes.io/restartedAt': new Date().toISOString() };
      return patch(null, { template: { metadata: { annotations } } });
    },
  };
  return deployment.labels?.[RESTART_LABEL] === 'true' ? [restarting] : [labelling, restarting];
}

/** The scheduler would make the namespace itself, but then nothing would prove it ours. */
function createNamespace({ live, cluster }: Preflight, name: string): DirectChange {
  const planned = environmentNamespace(live, name);
  const resource = {
    ...planned,
    location: { cluster: { ...live.cluster, uid: cluster.uid } },
  };
  const labels = { [MARK_LABEL]: namespaceMark(live.marks[0], name) };
  return {
    action: 'create',
    resource,
    description: `create the namespace ${name}`,
    when: cluster.kubernetes ? 'before-apply' : 'cluster-exists',
    async run() {
      await namespace
        .write?.(resource, JSON.stringify({ labels }), live)
        .catch((error: unknown) => {
          if (statusOf(error) !== 409) throw error;
          refuse(
            'NAMESPACE_TAKEN',
            `Someone has made the namespace ${name} during this run.`,
            'Run the same command again.',
          );
        });
    },
  };
}
