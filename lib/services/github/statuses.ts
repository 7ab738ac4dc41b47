import type { RepositoryAddress } from '../../../constructs/github/repository-address.js';
import { WORKFLOWS_LOGIN } from '../../../constructs/promotion-layout.js';
import { at, type GitHub } from './client.js';
import { statusOf } from '../http.js';

const PAGE_SIZE = 100;
/** Flux can repeat its reports for days, and bury a status under thousands of others. */
const MOST_PAGES = 10;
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

/** Whether a workflow's own token wrote a status. A member's token can write in any context. */
export function isOwnStatus({ creator }: { creator?: { login: string } | null }): boolean {
  return creator?.login === WORKFLOWS_LOGIN;
}

/** The newest status of a context that a workflow wrote. Only the full list names creators. */
export async function ownStatus(
  github: GitHub,
  repository: RepositoryAddress,
  ref: string,
  context: string,
): Promise<Omit<Status, 'required'> | undefined> {
  const latest = await latestStatuses(github, repository, ref);
  if (!latest.some((one) => one.context === context)) return undefined;
  for (let page = 1; page <= MOST_PAGES; page++) {
    const { data } = await github.repos.listCommitStatusesForRef({
      ...at(repository),
      ref,
      per_page: PAGE_SIZE,
      page,
    });
    const found = data.find((one) => one.context === context && isOwnStatus(one));
    if (found || data.length < PAGE_SIZE) return found;
  }
  return undefined;
}
