import { randomUUID } from 'node:crypto';
import { appendFileSync, readFileSync, writeFileSync } from 'node:fs';
import { STATUS_CODES, type IncomingMessage, type ServerResponse } from 'node:http';
import { createServer } from 'node:https';
import { pipeline, Readable, setDefaultHighWaterMark } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import type { KeyPair } from './certificates.js';
import { listen, Refusal, type Listener, type Reply, type Request } from './http.js';
import { subjectOf } from './subject.js';

export type ServiceName = 'github' | 'git' | 'azure' | 'charts' | 'kubernetes';

export interface Service {
  name: ServiceName;
  /** Taken off the front of a path before anything else sees it. */
  prefix?: string;
  handle(request: Request): Promise<Reply>;
  /** The body of an injected error, where the service's clients expect more than a message. */
  errorBody?(status: number, message: string): unknown;
}

export interface LoggedRequest {
  service: ServiceName;
  method: string;
  path: string;
  query: string;
  /** 0 when the connection was dropped. */
  status: number;
  /** What a request other than GET is about, where its path does not say: see `subjectOf`. */
  subject?: string;
  /** The caller's `User-Agent`. */
  agent?: string;
  /** A fault replaced the reply. */
  faulted?: true;
}

export interface Fault {
  service: ServiceName;
  method?: string;
  /** Source of a regular expression, matched without case against the logged `path`. */
  path: string;
  /** Text that the query or the request's body must hold. */
  contains?: string;
  /** A further condition. Only a caller in the lab's own process can give one. */
  when?(request: Omit<LoggedRequest, 'status'>): boolean;
  status?: number;
  body?: unknown;
  headers?: Record<string, string>;
  drop?: boolean;
  delayMs?: number;
  /** How many matching requests it hits. Left out: all, until faults are cleared. */
  times?: number;
  /** How many matching requests pass first. */
  skip?: number;
  /** Perform the request, then fail or delay the reply. */
  after?: boolean;
}

/** Serves the stand-ins over TLS, logs each request and injects faults. */
export class Traffic {
  /** Errors in the stand-ins themselves, which must not pass for a service's 500. */
  readonly crashes: string[] = [];
  private faults: (Fault & { pattern: RegExp; seen: number })[] = [];

  constructor(
    readonly logFile: string,
    private readonly certificate: KeyPair,
  ) {
    writeFileSync(logFile, '');
  }

  addFault(fault: Fault): void {
    if (!fault.status && !fault.drop && !fault.delayMs) {
      throw new Error('A fault needs status, drop or delayMs.');
    }
    this.faults.push({ ...fault, pattern: new RegExp(fault.path, 'i'), seen: 0 });
  }

  clearFaults(): void {
    this.faults = [];
  }

  requests(): LoggedRequest[] {
    const lines = readFileSync(this.logFile, 'utf8').split('\n').filter(Boolean);
    return lines.map((line) => JSON.parse(line));
  }

  serve(serviceFor: (url: URL) => Service): Promise<Listener> {
    const { cert, key } = this.certificate;
    // Node.js pauses its parser while an earlier reply fills the socket's buffer. Over TLS, a long
    // request then fails with HPE_PAUSED. The server's own option does not reach a TLS socket.
    setDefaultHighWaterMark(false, 2 ** 24);
    const server = createServer({ cert, key }, (incoming, response) => {
      this.exchange(serviceFor, incoming, response).catch(() => response.destroy());
    });
    // Closing an idle connection races with its reuse, and would be a fault that nobody asked for.
    server.keepAliveTimeout = 0;
    // These two close a connection that a client has opened and not yet used.
    server.headersTimeout = 0;
    server.requestTimeout = 0;
    return listen(server);
  }

  private async exchange(
    serviceFor: (url: URL) => Service,
    incoming: IncomingMessage,
    response: ServerResponse,
  ): Promise<void> {
    const url = new URL(`https://${incoming.headers.host}${incoming.url}`);
    const service = serviceFor(url);
    const { prefix = '' } = service;
    const request: Request = {
      method: incoming.method!,
      base: url.origin + prefix,
      path: url.pathname.slice(prefix.length),
      query: url.searchParams,
      headers: incoming.headers,
      body: await buffer(incoming),
    };
    const asked = {
      service: service.name,
      method: request.method,
      path: request.path,
      query: url.search.slice(1),
      subject: subjectOf(request),
      agent: request.headers['user-agent'],
    };
    const faults = this.faultsFor(asked, request);
    const reply = await this.answer(service, request, faults);
    const entry: LoggedRequest = {
      ...asked,
      status: reply?.status ?? 0,
      faulted: faults.some(isFailure) || undefined,
    };
    appendFileSync(this.logFile, `${JSON.stringify(entry)}\n`);
    if (!reply) return void response.destroy();
    if (service.name === 'github') response.setHeader('x-github-request-id', randomUUID());
    send(response, reply);
  }

  /** Resolves to nothing when the connection is to be dropped. */
  private async answer(
    service: Service,
    request: Request,
    faults: Fault[],
  ): Promise<Reply | undefined> {
    const failure = faults.find(isFailure);
    await delay(faults.filter(({ after }) => !after));
    const reply = !failure || failure.after ? await this.perform(service, request) : undefined;
    await delay(faults.filter(({ after }) => after));
    if (!failure) return reply;
    if (reply?.body instanceof Readable) reply.body.destroy();
    if (failure.drop) return undefined;
    const { status = 500, headers } = failure;
    const message = STATUS_CODES[status] ?? 'Error';
    const body = failure.body ?? service.errorBody?.(status, message) ?? { message };
    return { status, headers, body };
  }

  private async perform(service: Service, request: Request): Promise<Reply> {
    try {
      return await service.handle(request);
    } catch (error) {
      if (error instanceof Refusal) return error.reply;
      this.crashes.push(`${request.method} ${request.path}: ${(error as Error).stack}`);
      return { status: 500, body: { message: `The stand-in crashed: ${String(error)}` } };
    }
  }

  private faultsFor(asked: Omit<LoggedRequest, 'status'>, { query, body }: Request): Fault[] {
    const { service, method, path } = asked;
    return this.faults.filter((fault) => {
      const { contains, skip = 0, times = Infinity } = fault;
      const matches =
        fault.service === service &&
        (fault.method ?? method).toUpperCase() === method &&
        fault.pattern.test(path) &&
        (!contains || body.includes(contains) || query.toString().includes(contains)) &&
        (fault.when?.(asked) ?? true);
      return matches && ++fault.seen > skip && fault.seen <= skip + times;
    });
  }
}

const isFailure = ({ status, drop }: Fault) => Boolean(status || drop);

async function delay(faults: Fault[]): Promise<void> {
  for (const { delayMs } of faults) if (delayMs) await sleep(delayMs, undefined, { ref: false });
}

function send(response: ServerResponse, { status, headers = {}, body }: Reply): void {
  if (body instanceof Readable) {
    response.writeHead(status, headers).flushHeaders();
    // Either side may end a watch, and that is no error.
    return void pipeline(body, response, () => {});
  }
  const isJson = body !== undefined && typeof body !== 'string' && !Buffer.isBuffer(body);
  response.statusCode = status;
  if (isJson) response.setHeader('content-type', 'application/json; charset=utf-8');
  for (const [name, value] of Object.entries(headers)) response.setHeader(name, value);
  response.end(isJson ? JSON.stringify(body) : body);
}
