import { once } from 'node:events';
import type { IncomingHttpHeaders, IncomingMessage } from 'node:http';
import { request as httpsRequest, type RequestOptions } from 'node:https';
import type { AddressInfo, Server, Socket } from 'node:net';
import { text } from 'node:stream/consumers';

export const LOOPBACK = '127.0.0.1';

export interface Request {
  method: string;
  /** The address at which the caller reached this service, for links in replies. */
  base: string;
  path: string;
  query: URLSearchParams;
  headers: IncomingHttpHeaders;
  body: Buffer;
}

export interface Reply {
  status: number;
  /** Sent as JSON unless it is a string, bytes or a stream. */
  body?: unknown;
  headers?: Record<string, string>;
}

export const ok = (body: unknown): Reply => ({ status: 200, body });
export const created = (body: unknown): Reply => ({ status: 201, body });
export const NO_CONTENT: Reply = { status: 204 };

/** Thrown by a handler to answer at once. */
export class Refusal extends Error {
  constructor(readonly reply: Reply) {
    super(JSON.stringify(reply.body));
  }
}

/** Handlers by `METHOD /path`, where `:name` is one segment and `*name` is the rest. */
export type Routes<Handler> = Record<string, Handler>;

export function router<Handler>(routes: Routes<Handler>) {
  const table = Object.entries(routes).map(([route, handler]) => {
    const source = route
      .replaceAll('.', '\\.')
      .replace(/\/\*(\w+)/, '(?:/(?<$1>.*))?')
      .replace(/\/:(\w+)/g, '/(?<$1>[^/]+)');
    return { pattern: new RegExp(`^${source}$`, 'i'), handler };
  });
  return ({ method, path }: Request) => {
    for (const { pattern, handler } of table) {
      const match = pattern.exec(`${method} ${path}`);
      if (!match) continue;
      const params: any = Object.fromEntries(
        Object.entries(match.groups ?? {}).map(([name, value = '']) => [
          name,
          decodeURIComponent(value),
        ]),
      );
      return { handler, params };
    }
    return undefined;
  };
}

export interface Listener {
  port: number;
  stop(): Promise<void>;
}

export async function listen(server: Server): Promise<Listener> {
  const sockets = new Set<Socket>();
  server.on('connection', (socket) => {
    sockets.add(socket);
    socket.on('close', () => sockets.delete(socket)).on('error', () => socket.destroy());
  });
  await once(server.listen(0, LOOPBACK), 'listening');
  return {
    port: (server.address() as AddressInfo).port,
    async stop() {
      const closed = once(server.close(), 'close');
      sockets.forEach((socket) => socket.destroy());
      await closed;
    },
  };
}

export interface Answer {
  status: number;
  headers: IncomingHttpHeaders;
  body: any;
}

/** A JSON client. Unlike `fetch`, it can trust the lab's authority without restarting Node. */
export async function call(url: string, options: RequestOptions, json?: unknown): Promise<Answer> {
  const payload = json === undefined ? '' : JSON.stringify(json);
  const headers = {
    'content-type': 'application/json',
    'content-length': Buffer.byteLength(payload),
    ...options.headers,
  };
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    httpsRequest(url, { ...options, headers }, resolve)
      .on('error', reject)
      .end(payload);
  });
  const body = await text(response);
  return {
    status: response.statusCode!,
    headers: response.headers,
    body: body && response.headers['content-type']?.includes('json') ? JSON.parse(body) : body,
  };
}
