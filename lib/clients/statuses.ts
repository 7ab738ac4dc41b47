import type { RepositoryAddress } from '../../constructs/github/repository-address.js';
import { at, type GitHub } from './github.js';
import { statusOf } from './http.js';

const PAGE_SIZE = 100;
const NO_SUCH_COMMIT = [404, 422];

type Combined = Awaited<ReturnType<GitHub['repos']['getCombinedStatusForRef']>>['data'];
export type Status = Combined['statuses'][number];

/** The latest status of each context on a commit. There are none if GitHub lacks the commit. */
export async function latestStatuses(
  github: GitHub,
  repository: RepositoryAddress,
  ref: string,
): Promise<Status[]> {
  const statuses: Status[] = [];
  // Octokit cannot page this route, whose reply has other fields beside the list.
  for (let page = 1; ; page++) {
    const reply = await github.repos
      .getCombinedStatusForRef({ ...at(repository), ref, per_page: PAGE_SIZE, page })
      .catch((error: unknown) => {
        if (!NO_SUCH_COMMIT.includes(statusOf(error) ?? 0)) throw error;
      });
    statuses.push(...(reply?.data.statuses ?? []));
    if (page * PAGE_SIZE >= (reply?.data.total_count ?? 0)) return statuses;
  }
}
