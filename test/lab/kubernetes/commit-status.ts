import { evaluate } from '@marcbachmann/cel-js';
import { Refusal } from '../http.js';
import type { Service } from '../traffic.js';
import type { KubeObject } from './client.js';
import type { FluxEvent } from './events.js';

const API = 'https://api.github.com';
/** Flux looks for a duplicate on one page only. */
const PAGE_SIZE = 50;

/** The context of the status for an event, whose metadata keys have lost their API group. */
export function contextOf(event: FluxEvent, alert: KubeObject, provider: KubeObject): string {
  const { commitStatusExpr } = provider.spec;
  if (!commitStatusExpr) {
    const { kind, name } = event.involvedObject;
    return `${kind}/${name}/${provider.metadata.uid.split('-')[0]}`.toLowerCase();
  }
  const context = evaluate(commitStatusExpr, { event, alert, provider });
  if (typeof context === 'string' && context) return context;
  throw new Error('commitStatusExpr does not give a string');
}

/** Does what Flux's provider of type `github` does. Its requests are not in the lab's log. */
export async function postCommitStatus(
  github: Service,
  { address, token, context }: { address: string; token: string; context: string },
  { reason, severity, metadata }: FluxEvent,
): Promise<void> {
  if (reason === 'Progressing') return;
  const repository = /^https:\/\/github\.com\/([^/]+\/[^/]+?)(\.git)?$/.exec(address)?.[1];
  if (!repository) throw new Error(`invalid repository address "${address}"`);
  const sha = metadata?.revision?.split(':').at(-1);
  if (!sha) throw new Error('missing revision metadata');

  const ask = async (action: string, method: string, url: string, body?: object): Promise<any> => {
    const { pathname: path, searchParams: query } = new URL(url);
    const headers = { authorization: `Bearer ${token}` };
    const payload = Buffer.from(body ? JSON.stringify(body) : '');
    const reply = await github
      .handle({ method, base: API, path, query, headers, body: payload })
      .catch((error) => {
        if (error instanceof Refusal) return error.reply;
        throw error;
      });
    if (reply.headers?.location && [301, 307].includes(reply.status)) {
      return ask(action, method, reply.headers.location, body);
    }
    if (reply.status < 300) return reply.body;
    const { message } = reply.body as { message: string };
    throw new Error(`could not ${action}: ${method} ${url}: ${reply.status} ${message} []`);
  };

  const base = `${API}/repos/${repository}`;
  const state = severity === 'error' ? 'failure' : 'success';
  const description = reason.replace(/(?<=[a-z])(?=[A-Z])/g, ' ').toLowerCase();
  const list = `${base}/commits/${sha}/statuses?per_page=${PAGE_SIZE}`;
  const statuses: any[] = await ask('list commit statuses', 'GET', list);
  const latest = statuses.find((status) => status.context === context);
  if (latest?.state === state && latest.description === description) return;
  const status = { state, context, description };
  await ask('create commit status', 'POST', `${base}/statuses/${sha}`, status);
}
