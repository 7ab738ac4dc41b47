import { created, type Routes } from '../http.js';
import { timestamp, type CommitStatus, type Repository } from './model.js';
import { notFound, page, refuse, type RepositoryCall, type RepositoryRoute } from './replies.js';

const STATES = ['error', 'failure', 'pending', 'success'];
const MAX_DESCRIPTION_LENGTH = 140;
const MAX_PER_CONTEXT = 1000;

/** What GitHub emits as `status`. */
export interface Reported {
  repository: Repository;
  actor: string;
  status: CommitStatus;
}

/** Newest first. */
async function statusesOf({ repository, params }: RepositoryCall) {
  const sha = (await repository.git.resolve(params.ref)) ?? notFound();
  return { sha, all: repository.statuses.filter((status) => status.sha === sha).reverse() };
}

function combinedState(latest: CommitStatus[]): string {
  const states = new Set(latest.map(({ state }) => state));
  if (states.has('error') || states.has('failure')) return 'failure';
  return states.size === 0 || states.has('pending') ? 'pending' : 'success';
}

function invalid(message: string): never {
  refuse(422, 'Validation Failed', [{ resource: 'Status', code: 'custom', message }]);
}

async function create({ github, repository, token, params: { sha }, body }: RepositoryCall) {
  if ((await repository.git.resolve(sha)) !== sha) refuse(422, `No commit found for SHA: ${sha}`);
  const { state, context = 'default', description = null, target_url = null } = body;
  if (!STATES.includes(state)) invalid('state is not included in the list');
  if (description?.length > MAX_DESCRIPTION_LENGTH)
    invalid(`description is too long (maximum is ${MAX_DESCRIPTION_LENGTH} characters)`);
  if (/[\u{10000}-\u{10ffff}]/u.test(description ?? ''))
    invalid("description doesn't accept 4-byte Unicode");
  const earlier = repository.statuses.filter((one) => one.sha === sha && one.context === context);
  if (earlier.length >= MAX_PER_CONTEXT)
    invalid('This SHA and context has reached the maximum number of statuses.');
  const now = timestamp();
  const times = { created_at: now, updated_at: now };
  const status = { id: github.nextId(), sha, state, context, description, target_url, ...times };
  repository.statuses.push({ ...status, creator: { login: token.user } } as CommitStatus);
  github.emit('status', { repository, actor: token.user, status } satisfies Reported);
  return created(repository.statuses.at(-1));
}

/** The newest status of each context. Its state covers every page, and it names no creator. */
async function combine(call: RepositoryCall) {
  const { sha, all } = await statusesOf(call);
  const latest = [...new Map(all.reverse().map((status) => [status.context, status])).values()].map(
    (status) => ({ ...status, creator: undefined }),
  );
  const reply = page(call.request, latest, 'statuses');
  return { ...reply, body: { sha, state: combinedState(latest), ...(reply.body as object) } };
}

export const statusRoutes: Routes<RepositoryRoute> = {
  'POST /statuses/:sha': ['statuses:write', create],
  'GET /commits/:ref/statuses': [
    'statuses:read',
    async (call) => page(call.request, (await statusesOf(call)).all),
  ],
  'GET /commits/:ref/status': ['statuses:read', combine],
};
