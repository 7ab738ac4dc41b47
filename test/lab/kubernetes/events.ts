import { randomUUID } from 'node:crypto';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { listen, type Listener } from '../http.js';
import { NAMESPACES, type KubeObject, type KubernetesApi } from './client.js';
import { now } from './status.js';

/** About as long as Flux retries an event that notification-controller does not take. */
const RETRY_MS = 15_000;

/** What a controller posts to notification-controller. */
export interface FluxEvent {
  involvedObject: {
    apiVersion: string;
    kind: string;
    namespace: string;
    name: string;
    uid: string;
  };
  severity: 'info' | 'error';
  reason: string;
  message: string;
  /** Each key starts with the object's API group. */
  metadata?: Record<string, string>;
  reportingController: string;
}

export function referenceTo({ apiVersion, kind, metadata: { namespace, name, uid } }: KubeObject) {
  return { apiVersion, kind, namespace, name, uid };
}

/** Writes Kubernetes Events, and holds the events that are posted to notification-controller. */
export class EventRecorder {
  private readonly written = new Set<string>();
  private posted: { event: FluxEvent; expiresAt: number }[] = [];

  constructor(private readonly api: KubernetesApi) {}

  /** An event that differs only in its durations is written once, so that an idle cluster stays idle. */
  async record(event: FluxEvent): Promise<void> {
    const { involvedObject, severity, reason, message, metadata: annotations } = event;
    const key = JSON.stringify({ ...event, message: message.replace(/\b\d[\d.m]*s\b/g, '') });
    if (this.written.has(key)) return;
    this.written.add(key);
    const body = {
      metadata: { name: randomUUID(), annotations },
      involvedObject,
      type: severity === 'error' ? 'Warning' : 'Normal',
      reason,
      message,
      source: { component: event.reportingController },
      firstTimestamp: now(),
      lastTimestamp: now(),
      count: 1,
    };
    // A namespace that is being deleted refuses Events, which no controller takes for a failure.
    await this.api
      .request('POST', `${NAMESPACES}/${involvedObject.namespace}/events`, body)
      .catch(() => undefined);
  }

  post(event: FluxEvent): void {
    this.posted = [...this.unexpired(), { event, expiresAt: Date.now() + RETRY_MS }];
  }

  /** Hands over each posted event once. */
  take(): FluxEvent[] {
    const events = this.unexpired().map(({ event }) => event);
    this.posted = [];
    return events;
  }

  /** Listens for the events of real controllers. */
  receive(onEvent: () => void): Promise<Listener> {
    const server = createServer(async (request, response) => {
      const event = await json(request).catch(() => undefined);
      if (event) this.post(event as FluxEvent);
      response.writeHead(event ? 202 : 400).end(onEvent);
    });
    return listen(server);
  }

  private unexpired() {
    return this.posted.filter(({ expiresAt }) => Date.now() < expiresAt);
  }
}
