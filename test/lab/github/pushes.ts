import type { GitHub, Repository } from './model.js';
import { noteNewWorkflows, registerByPush } from './registration.js';

/** What GitHub emits as `push`, when a branch is created or moved. */
export interface Push {
  repository: Repository;
  actor: string;
  branch: string;
  sha: string;
  before?: string;
}

/**
 * Runs `write`, which must hold the repository's lock, and announces each branch that it moved.
 * With `wasThere`, the workflows that it adds stand for ones that GitHub registered long ago.
 */
export async function announcingPushes<Result>(
  github: GitHub,
  { repository, actor, wasThere }: Pick<Push, 'repository' | 'actor'> & { wasThere?: boolean },
  write: () => Result | Promise<Result>,
): Promise<Result> {
  if (github.listenerCount('push') === 0) return write();
  const earlier = await repository.git.refs();
  const result = await write();
  if (![...github.repositories.values()].includes(repository)) return result;
  for (const [ref, sha] of await repository.git.refs()) {
    const [, branch] = /^refs\/heads\/(.+)/.exec(ref) ?? [];
    const before = earlier.get(ref);
    if (!branch || before === sha) continue;
    const push: Push = { repository, actor, branch, sha, before };
    if (!wasThere) await noteNewWorkflows(push);
    await registerByPush(push);
    github.emit('push', push);
  }
  return result;
}
