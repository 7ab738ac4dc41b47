/** Reads back from GitHub everything that promotion needs, whatever Terraform reported. */
import type { Warning } from '../../base/io.js';
import type { Config } from '../../config/load.js';
import { readWorkflowsOf } from '../../scheduler/index.js';
import { at, type GitHub } from '../../services/github/client.js';
import type { Repositories } from '../../services/github/repositories.js';
import { unlessHidden } from '../../services/http.js';
import type { Kubernetes } from '../../services/kubernetes/client.js';
import { type Finding, runSharedChecks } from '../checks/index.js';
import { type Step, stepAt } from '../step.js';
import { orUnread } from '../verdict.js';
import { judgeLinks } from './chain.js';
import { missingReviewers } from './reviewers.js';

export interface Promotion {
  /** One for each of the shared checks, and one for the link into each environment of the chain. */
  readonly steps: readonly Step[];
  /** The environments of the chain that nothing is promoted to. */
  readonly unlinked: readonly string[];
  /** The environments whose link cannot be read. */
  readonly unverified: readonly string[];
  /** The environments with a reviewer whom GitHub does not require. */
  readonly ungated: readonly string[];
  /** What stops promotion in the team's own workflows, links and secrets. */
  readonly warnings: readonly Warning[];
}

export async function readPromotion(
  github: GitHub,
  repositories: Repositories,
  config: Config,
  kubernetes?: Kubernetes,
): Promise<Promotion> {
  const { controlPlane } = repositories;
  const chain = config.environments.filter(({ ephemeral }) => !ephemeral);
  const names = chain.map(({ name }) => name);
  const reading = readWorkflowsOf(github, controlPlane);
  const [workflows, shown] = await Promise.all([
    unlessHidden(reading),
    unlessHidden(github.repos.get(at(controlPlane))),
  ]);
  const { pull, push } = shown?.data.permissions ?? {};
  const [findings, links, reviewers] = await Promise.all([
    runSharedChecks({
      ...{ config, github, kubernetes, repositories, workflows },
      isApplied: true,
      environments: names,
      // GitHub reports no permissions at all for the token of a GitHub App.
      mayWrite: push === true || pull !== true,
    }),
    orUnread(
      reading.then((found) => judgeLinks(github, controlPlane, names, found)),
      (unknown) => names.map(() => ({ ...unknown, exists: undefined })),
    ),
    Promise.all(chain.map((environment) => missingReviewers(github, controlPlane, environment))),
  ]);
  const steps: (Step & Finding)[] = [
    ...findings.filter(({ id }, index) => id !== findings[index - 1]?.id),
    ...links.map((link, index) => {
      const [environment = '', ungated] = [names[index], reviewers[index]];
      const isUngated = ungated && link.state !== 'stopped';
      const verdict = isUngated ? ({ state: 'stopped', ...ungated } as const) : link;
      return stepAt({ environment, stage: 'promotion' }, verdict);
    }),
  ];
  return {
    steps,
    unlinked: names.filter((_, index) => links[index]?.exists === false),
    unverified: names.filter((_, index) => links[index]?.exists === undefined),
    ungated: names.filter((_, index) => reviewers[index]),
    warnings: steps.flatMap(({ state, warning: code, message, remedy }) =>
      state === 'waiting' && code ? [{ code, message, remedy }] : [],
    ),
  };
}
