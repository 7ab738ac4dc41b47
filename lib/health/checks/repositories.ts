import { fullName } from '../../../constructs/github/repository-address.js';
import { ROLES } from '../../../constructs/terraform/state-addresses.js';
import { commandLine } from '../../base/command-line.js';
import { repositoryOf } from '../../config/stack-props.js';
import { at } from '../../services/github/client.js';
import { unlessAbsent } from '../../services/http.js';
import { ok } from '../verdict.js';
import type { SharedCheck, Finding } from './check.js';

/** Both repositories exist, and none that should be private is public. */
export const repositories: SharedCheck = {
  id: 'repositories',
  title: 'Repositories',
  async judge({ github, config, repositories: addresses, isApplied }) {
    // `up` creates a repository and restores its visibility, so neither stands in its way.
    if (!isApplied) return [];
    const judging = ROLES.map(async (role): Promise<Finding[]> => {
      const address = addresses[role];
      if (!address) return [];
      const shown = (await unlessAbsent(github.repos.get(at(address))))?.data;
      if (!shown) {
        const message = `${fullName(address)} is gone, or the token cannot see it.`;
        const remedy = 'Use a token that can, or restore it on GitHub.';
        return [{ state: 'stopped', message, remedy }];
      }
      const { create, visibility = 'private' } = repositoryOf(config, role);
      if (create && visibility !== 'public' && !shown.private) {
        const message = `${fullName(address)} is public, and the settings say ${visibility}.`;
        const remedy = `Run \`${commandLine('up')}\`, or set repositories.visibility to public.`;
        return [{ state: 'stopped', message, remedy }];
      }
      return [ok(shown.visibility ?? (shown.private ? 'private' : 'public'))];
    });
    const findings = (await Promise.all(judging)).flat();
    const faults = findings.filter(({ state }) => state !== 'ok');
    const visibilities = new Set(findings.map(({ message }) => message));
    return faults.length > 0 ? faults : [ok([...visibilities].join(' and '))];
  },
};
