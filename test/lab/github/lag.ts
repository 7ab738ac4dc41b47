import { createHash } from 'node:crypto';
import type { Reply, Request } from '../http.js';
import { refuse } from './replies.js';

export interface LagOptions {
  seed?: number;
  /** The part of all writes that lag. @default 0.2 */
  share?: number;
  /** @default 700 */
  milliseconds?: number;
}

const REPOSITORY = /^\/repos\/([^/]+\/[^/]+)(.*)$/;

/** What a write makes, in the form of `neededBy`. */
function madeBy({ method, path, body }: Request, reply: Reply): string | undefined {
  if (reply.status !== 201) return undefined;
  if (path.endsWith('/repos')) return (reply.body as any).full_name;
  const [, repository, rest = ''] = REPOSITORY.exec(path) ?? [];
  const given = JSON.parse(body.toString() || '{}');
  if (rest === '/git/refs') return `${repository} ${given.ref.replace('refs/heads/', '')}`;
  if (rest.endsWith('/rename')) return `${repository} ${given.new_name}`;
  if (method === 'PUT' && rest.startsWith('/contents/'))
    return `${repository} ${given.branch} ${rest}`;
  return undefined;
}

/** The repository, branch and file that a request looks for. */
function neededBy({ method, path, query }: Request): string[] {
  const [, repository, rest = ''] = REPOSITORY.exec(decodeURIComponent(path)) ?? [];
  if (!repository) return [];
  if (method !== 'GET') return [repository];
  const branch = /^\/(?:git\/refs?\/heads|branches)\/(.+)/.exec(rest)?.[1] ?? query.get('ref');
  return [repository, `${repository} ${branch}`, `${repository} ${branch} ${rest}`];
}

/** GitHub's replicas lag, so a request just after a write can miss what it made. */
export class Lag {
  options: LagOptions = {};
  misses = 0;
  private readonly hiddenUntil = new Map<string, number>();

  async around(request: Request, perform: () => Promise<Reply>): Promise<Reply> {
    const { seed, share = 0.2, milliseconds = 700 } = this.options;
    if (seed === undefined) return perform();
    if (neededBy(request).some((key) => Date.now() < (this.hiddenUntil.get(key) ?? 0))) {
      this.misses++;
      if (request.method === 'GET') refuse(404, 'Not Found');
      refuse(422, 'Failed to update. A previous repository operation is still in progress.');
    }
    const reply = await perform();
    const made = madeBy(request, reply);
    // Drawn from the name, so that the order of requests does not change the choice.
    const draw = createHash('sha256').update(`${seed} ${made}`).digest().readUInt8() / 256;
    if (made && draw < share) this.hiddenUntil.set(made, Date.now() + milliseconds);
    return reply;
  }
}
