import { RE2JS } from 're2js';
import type { Service } from '../traffic.js';
import {
  ALERTS,
  pathIn,
  PROVIDERS,
  SECRETS,
  type KubeObject,
  type KubernetesApi,
} from './client.js';
import { contextOf, postCommitStatus } from './commit-status.js';
import { referenceTo, type EventRecorder, type FluxEvent } from './events.js';

/** For how long a repeated event is dropped. Flux takes five minutes. */
const RATE_LIMIT_MS = 3000;

/** Turns events into commit statuses, for each Alert whose Provider is of type `github`. */
export class NotificationController {
  private readonly limitedUntil = new Map<string, number>();

  constructor(
    private readonly api: KubernetesApi,
    private readonly github: Service,
    private readonly events: EventRecorder,
  ) {}

  async run(): Promise<void> {
    const events = this.events.take().filter((event) => this.admit(event));
    if (events.length === 0) return;
    const alerts = await this.api.list(ALERTS);
    for (const event of events) {
      for (const alert of alerts) {
        if (await this.matches(alert, event)) await this.dispatch(alert, event);
      }
    }
  }

  private admit({ involvedObject: { kind, namespace, name }, message, metadata }: FluxEvent) {
    for (const [key, until] of this.limitedUntil) {
      if (until < Date.now()) this.limitedUntil.delete(key);
    }
    const key = JSON.stringify([kind, namespace, name, message, metadata]);
    if (this.limitedUntil.has(key)) return false;
    this.limitedUntil.set(key, Date.now() + RATE_LIMIT_MS);
    return true;
  }

  private async matches(alert: KubeObject, { involvedObject, severity, message }: FluxEvent) {
    const { eventSeverity = 'info', inclusionList = [], exclusionList = [] } = alert.spec;
    const isSource = ({ kind, name, namespace = alert.metadata.namespace }: any) =>
      kind === involvedObject.kind &&
      namespace === involvedObject.namespace &&
      ['*', involvedObject.name].includes(name);
    if (alert.spec.suspend || !alert.spec.eventSources?.some(isSource)) return false;
    if (!['info', severity].includes(eventSeverity)) return false;
    const isListed = async (patterns: string[], list: string) => {
      for (const pattern of patterns) {
        try {
          if (RE2JS.compile(pattern).matcher(message).find()) return true;
        } catch {
          await this.warn(alert, 'InvalidConfig', `failed to compile ${list} regex: ${pattern}`);
        }
      }
      return false;
    };
    const isIncluded = inclusionList.length === 0 || (await isListed(inclusionList, 'inclusion'));
    return isIncluded && !(await isListed(exclusionList, 'exclusion'));
  }

  private async dispatch(alert: KubeObject, given: FluxEvent): Promise<void> {
    const own = Object.entries(given.metadata ?? {}).map(([key, value]) => [
      key.split('/')[1],
      value,
    ]);
    const event = {
      ...given,
      metadata: { ...alert.spec.eventMetadata, ...Object.fromEntries(own) },
    };
    const { namespace } = alert.metadata;
    let step = 'dispatch';
    try {
      const { name } = alert.spec.providerRef;
      const provider = await this.api.get(pathIn(PROVIDERS, { namespace, name }));
      if (!provider) throw new Error(`failed to read provider: "${name}" not found`);
      if (provider.spec.suspend || provider.spec.type !== 'github') return;
      const context = contextOf(event, alert, provider);
      const token = await this.tokenOf(provider);
      step = 'send';
      await postCommitStatus(
        this.github,
        { address: provider.spec.address, token, context },
        event,
      );
    } catch (error) {
      const { kind, namespace, name } = event.involvedObject;
      const message = `failed to ${step} notification for ${kind}/${namespace}/${name}: ${(error as Error).message}`;
      await this.warn(alert, 'NotificationDispatchFailed', message);
    }
  }

  private async tokenOf({ metadata: { namespace }, spec }: KubeObject): Promise<string> {
    const name = spec.secretRef?.name;
    const secret = name && (await this.api.get(pathIn(SECRETS, { namespace, name })));
    if (name && !secret) throw new Error(`failed to get secret '${namespace}/${name}'`);
    const { token, username, password } = secret?.data ?? {};
    // A password counts only as half of a user's login.
    const encoded = token || (username && password);
    if (!encoded) throw new Error('github token or github app details must be specified');
    return Buffer.from(encoded, 'base64').toString().trim();
  }

  private warn(alert: KubeObject, reason: string, message: string): Promise<void> {
    return this.events.record({
      involvedObject: referenceTo(alert),
      severity: 'error',
      reason,
      message,
      reportingController: 'notification-controller',
    });
  }
}
