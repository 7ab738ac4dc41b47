import { fullName } from '../../../../constructs/github/repository-address.js';
import { at, headOf, openPullRequests, readFile } from '../../../services/github/client.js';
import { fateOf, isGenerated, type Outcome } from '../../../scheduler/index.js';
import { someOf } from '../../../base/words.js';
import { type Check, problem, together, warning } from '../check.js';
import type { CheckContext } from '../context.js';
import type { GitHubFacts } from '../facts.js';

const WORKFLOW = '.github/workflows/check-promote.yaml';
const SEEDED_CLUSTER_TYPE = 'default';
const MOST_LISTED = 20;

/** Looks at each GitOps branch that a scheduler is about to write to for the first time. */
export async function* checkContentAtRisk(
  context: CheckContext,
  facts: GitHubFacts,
  schedulerRuns: boolean,
): Check {
  const { found, added, environments, declared } = facts;
  if (!found.gitops.hasCommits) return;
  const all = [
    ...environments.filter(({ brought }) => !brought).map(({ name }) => name),
    ...declared.flatMap(({ gitops }) => gitops?.branch ?? []),
  ];
  yield* together(
    [...new Set(schedulerRuns ? added : all)].map((branch) => checkBranch(context, facts, branch)),
  );
}

async function* checkBranch(
  { services, allowDestroy }: CheckContext,
  facts: GitHubFacts,
  branch: string,
): Check {
  const { github } = services;
  const { gitops, controlPlane } = facts.repositories;
  const head = await headOf(github, gitops, branch);
  if (head === undefined) return;
  const [pulls, tree, workflow] = await Promise.all([
    openPullRequests(github, gitops, branch),
    github.git.getTree({ ...at(gitops), tree_sha: head, recursive: 'true' }),
    readFile(github, gitops, head, WORKFLOW),
  ]);
  const place = `${branch} of ${fullName(gitops)}`;
  if (
    facts.found.gitops.kind === 'brought' &&
    !workflow?.text.toLowerCase().includes(fullName(controlPlane).toLowerCase())
  ) {
    yield warning(
      'PROMOTION_WILL_NOT_FOLLOW',
      `The branch ${place} ${workflow ? 'reports its merges to another control plane' : `has no ${WORKFLOW}`}, so promotion stops there.`,
      `Have its ${WORKFLOW} start the one of ${fullName(controlPlane)}.`,
    );
  }

  const own = facts.declared
    .filter((one) => one.gitops?.branch === branch)
    .map(({ outcome }) => outcome());
  const fates = tree.data.tree
    .filter(({ type, path }) => type === 'blob' && path.includes('/') && !path.startsWith('.'))
    .map(({ path }) => riskTo(path, own, facts));
  const foreign = fates.flatMap(({ deleted }) => deleted ?? []);
  const stale = someOf(
    'It keeps',
    fates.flatMap((fate) => fate.stale ?? []),
  );
  if (stale) {
    yield warning(
      'GITOPS_FILE_STALE',
      `On ${place}, the scheduler keeps whatever is in a scheduled target's folder. ${stale}, which it did not write.`,
      'Delete that yourself. A second copy of an object fails the sync of every member cluster.',
    );
  }
  const losses = [
    ...pulls
      .filter((pull) => !pull.isSchedulers)
      .map((pull) => `close ${pull.url} and delete its branch`),
    ...[...new Set(foreign)].map((path) => `propose to delete ${path}`),
    ...(tree.data.truncated ? ['propose to delete more than GitHub lists'] : []),
  ];
  if (losses.length === 0) return;
  const more = losses.length > MOST_LISTED ? [`and ${losses.length - MOST_LISTED} more`] : [];
  const message = [
    `On ${place}, the scheduler would`,
    ...losses.slice(0, MOST_LISTED),
    ...more,
  ].join('\n  ');
  if (allowDestroy) yield warning('GITOPS_CONTENT_AT_RISK', message);
  else
    yield problem(
      'GITOPS_CONTENT_AT_RISK',
      message,
      'Merge or move them first, or add --allow-destroy to go on.',
    );
}

/** What the scheduler's first pull request does to a file. `own` are the environments that write there. */
function riskTo(
  path: string,
  own: readonly Outcome[],
  { declared, found }: GitHubFacts,
): { deleted?: string; stale?: string } {
  const [type = '', target = '', ...rest] = path.split('/');
  const known =
    declared.length > 0 ? declared.flatMap((one) => one.clusterTypes) : [SEEDED_CLUSTER_TYPE];
  // Our own control plane may have gained cluster types since it was seeded.
  const clusterTypes = new Set(found.controlPlane.kind === 'ours' ? [type] : known);
  const layout = own[0]?.schedule ?? { clusterTypes, folders: new Set<string>() };
  const fate = fateOf(path, layout);
  if (fate !== 'deleted') return fate === 'stale' ? { stale: path } : {};
  if (!layout.clusterTypes.has(type)) return { deleted: `${type}/` };
  if (rest.length === 0) return { deleted: path };
  const unknown = own.flatMap(({ sources }) => sources.filter((source) => source.unknown));
  if (own.length === 0 || unknown.some(({ isHidden }) => !isHidden))
    return isGenerated(path) ? {} : { deleted: path };
  const unless = someOf(
    ', unless its token can read',
    unknown.flatMap(({ repository }) => (repository ? `https://github.com/${repository}` : [])),
  );
  return { deleted: `${type}/${target}/${unless ?? ''}` };
}
