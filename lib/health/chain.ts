import {
  fullName,
  isUrlOf,
  type RepositoryAddress,
} from '../../constructs/github/repository-address.js';
import { seedingMarker } from '../../constructs/layout.js';
import { at, type GitHub } from '../clients/github.js';
import { unlessHidden } from '../clients/http.js';
import { kalypso } from '../clients/kinds.js';
import type { KubeObject } from '../clients/kubernetes.js';
import { readLink } from '../clients/links.js';
import { commandLine } from '../command-line.js';
import type { Config } from '../config/load.js';
import { ok, type Verdict } from './verdict.js';
import type { View } from './view.js';

type GitOpsRepo = KubeObject<{ repo: string; branch: string }>;

/** The environments whose link from the one before is missing or leads elsewhere. */
export async function brokenLinks(
  github: GitHub,
  controlPlane: RepositoryAddress,
  { environments }: Config,
): Promise<Map<string, Verdict>> {
  const chain = environments.filter(({ ephemeral }) => !ephemeral).map(({ name }) => name);
  const listing = github.paginate(github.actions.listRepoVariables, {
    ...at(controlPlane),
    per_page: 30,
  });
  const variables = (await unlessHidden(listing))?.map(({ name }) => name) ?? [];
  // Between two brought environments the link is the team's, and may be a secret.
  const isSeeded = (name = ''): boolean => variables.includes(seedingMarker(name).toUpperCase());
  const broken = new Map<string, Verdict>();
  await Promise.all(
    chain.map(async (name, index) => {
      const from = chain[index - 1];
      if (!isSeeded(name) && !isSeeded(from)) return;
      const link = await readLink(github, controlPlane, from);
      if (link?.to === name) return;
      broken.set(name, {
        state: 'stopped',
        message: `Nothing is promoted to ${name}: ${from ?? 'main'} ${link ? `promotes to ${link.to}` : 'has no link'}.`,
        remedy: `Run \`${commandLine('up')}\` with the current file, or correct the Actions variable in ${fullName(controlPlane)}.`,
      });
    }),
  );
  return broken;
}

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
