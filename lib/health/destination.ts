import { fullName, isUrlOf } from '../../constructs/github/repository-address.js';
import { kalypso } from '../services/kubernetes/kinds.js';
import type { KubeObject } from '../services/kubernetes/client.js';
import type { Config } from '../config/load.js';
import { ok, type Verdict } from './verdict.js';
import type { View } from './view.js';

type GitOpsRepo = KubeObject<{ repo: string; branch: string }>;

/** An environment must write to its own branch of the GitOps repository, and no other's. */
export async function judgeDestination(
  view: View,
  { environments }: Config,
  name: string,
): Promise<Verdict> {
  const all = await view.all<GitOpsRepo>(kalypso('gitopsrepoes'));
  const { gitops } = view.repositories;
  const isBrought = environments.some((one) => one.name === name && one.brought);
  const isOwn = ({ spec: { repo, branch } }: GitOpsRepo): boolean =>
    isUrlOf(repo, gitops) &&
    (branch === name ||
      (isBrought &&
        !all.some(
          ({ metadata, spec }) =>
            metadata.namespace !== name && spec.repo === repo && spec.branch === branch,
        )));
  const own = all.filter(({ metadata }) => metadata.namespace === name);
  const wrong = own.find((one) => !isOwn(one))?.spec;
  if (own.length > 0 && !wrong) return ok('its own GitOps branch');
  return {
    state: 'stopped',
    message: wrong
      ? `${name} sends its manifests to the branch ${wrong.branch} of ${wrong.repo}.`
      : `${name} has no GitOpsRepo, so the scheduler has nowhere to write.`,
    remedy: `In gitops-repo.yaml on the branch ${name}, name the branch ${name} of ${fullName(gitops)}.`,
  };
}
