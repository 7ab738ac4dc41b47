import { fullName, type RepositoryAddress } from '../../../constructs/github/repository-address.js';
import { at, type GitHub } from '../../services/github/client.js';
import { unlessAbsent, unlessHidden } from '../../services/http.js';
import { commandLine } from '../../base/command-line.js';
import type { Environment } from '../../config/environments.js';
import type { Obstacle } from '../verdict.js';

interface Rule {
  readonly reviewers?: readonly { readonly reviewer?: { login?: string; slug?: string } }[];
}

/** Compares the reviewers in the settings with those whom GitHub really requires. */
export async function missingReviewers(
  github: GitHub,
  address: RepositoryAddress,
  { name, reviewers = [] }: Environment,
): Promise<Obstacle | undefined> {
  if (reviewers.length === 0) return undefined;
  const reading = github.repos.getEnvironment({ ...at(address), environment_name: name });
  const rules = await unlessHidden(
    unlessAbsent(reading).then((found) => (found?.data.protection_rules ?? []) as Rule[]),
  );
  if (!rules) {
    return {
      message: `The token may not read who must approve ${name}.`,
      remedy: 'Give it Actions read on the control plane.',
    };
  }
  const required = rules
    .flatMap((rule) => rule.reviewers ?? [])
    .map(({ reviewer }) =>
      (reviewer?.login ?? `${address.owner}/${reviewer?.slug ?? ''}`).toLowerCase(),
    );
  const missing = reviewers.filter((one) => !required.includes(one.toLowerCase()));
  if (missing.length === 0) return undefined;
  return {
    message: `GitHub does not require ${missing.join(' or ')} to approve${required.length === 0 ? `, so ${name} needs no approval` : ''}.`,
    remedy: `Check their access at https://github.com/${fullName(address)}/settings/access, then run \`${commandLine('up')}\`.`,
  };
}
