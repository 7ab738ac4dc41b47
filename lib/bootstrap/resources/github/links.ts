import { fullName } from '../../../../constructs/github/repository-address.js';
import { unlessAbsent } from '../../../services/http.js';
import type { Link } from '../../../services/github/links.js';
import { refuse } from '../../../base/errors.js';
import type { DirectChange } from '../change.js';
import { type GitHubResource, placeOf } from '../managed-resource.js';
import { environmentVariable, variable } from './settings.js';
import type { LiveResources } from '../live-resources.js';

/** A link with the value that was read as its identity, so that a changed one is not ours. */
export function linkResource(
  live: LiveResources,
  { name, githubEnvironment, from, to }: Link,
): GitHubResource {
  const resource = {
    kind: (githubEnvironment ? environmentVariable : variable).type,
    name,
    environment: from,
    location: { repository: live.repository('controlPlane'), githubEnvironment },
    identity: { value: to },
  };
  const address = live.inState.find((one) => placeOf(one) === placeOf(resource))?.address;
  return { ...resource, address };
}

/** Points a link at another environment, or with none deletes it. */
export function relink(
  live: LiveResources,
  link: Link,
  to: string | undefined,
  when: DirectChange['when'],
): DirectChange {
  const resource = linkResource(live, link);
  const home = fullName(live.repository('controlPlane'));
  return {
    action: to ? 'update' : 'delete',
    resource: to ? { ...resource, identity: { value: to } } : resource,
    before: link.to,
    description: `promote from ${link.from ?? 'main'} to ${to ?? 'nothing'} instead of ${link.to}, in ${home}`,
    when,
    async run() {
      if ((await live.look(resource)).is !== 'ours') {
        const message = `Someone has changed the ${live.kinds.describe(resource)} during this run.`;
        refuse('GITHUB_CONFLICT', message, 'Run the same command again to see the new plan.');
      }
      const found = { value: link.to };
      await (to
        ? variable.write?.(resource, to, live, found)
        : unlessAbsent(variable.delete(resource, found, live)));
    },
  };
}
