import { type Dispatcher, request } from 'undici';
import type { Io } from '../../base/io.js';
import { HttpError } from '../http.js';

interface Route {
  readonly server: string;
  readonly dispatcher: Dispatcher;
  readonly io: Io;
  readonly headers?: Readonly<Record<string, string>>;
}

interface Call {
  readonly method: string;
  readonly path: string;
  readonly body?: object;
  readonly accept?: string;
}

/** An error reply that is not the API server's own `Status`, such as a proxy's. */
export class PlainTextError extends HttpError {}

export async function sendToKubernetes<T>(
  { server, dispatcher, io, headers }: Route,
  { method, path, body, accept = 'application/json' }: Call,
): Promise<T> {
  const response = await request(`${server}${path}`, {
    method,
    dispatcher,
    signal: io.signal,
    headers: {
      ...headers,
      accept,
      'content-type': method === 'PATCH' ? 'application/merge-patch+json' : 'application/json',
    },
    body: body && JSON.stringify(body),
  });
  const text = await response.body.text();
  if (response.statusCode < 300) return JSON.parse(text) as T;
  if (!String(response.headers['content-type']).includes('json'))
    throw new PlainTextError(response.statusCode, text.trim());
  throw new HttpError(response.statusCode, (JSON.parse(text) as { message: string }).message);
}
