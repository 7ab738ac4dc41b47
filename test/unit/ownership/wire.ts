import { HttpError } from '../../../lib/services/http.js';
import type { Ledger } from './ledger.js';

export interface Fault {
  readonly how:
    'refusal' | 'bad gateway' | 'lost reply' | 'sent twice' | 'kill before' | 'kill after';
  /** The number of the write, from 0, or a pattern for the first write that matches. */
  readonly at: number | RegExp;
}

export function fail(status: number, message: string): never {
  throw new HttpError(status, message);
}

export function found<T>(value: T | undefined): T {
  return value ?? fail(404, 'Not Found');
}

interface WireOptions {
  readonly fault?: Fault;
  /** Reads that match are answered with a 503. */
  readonly outage?: RegExp;
  readonly onKill: () => void;
  /** Lets the controllers catch up with what has changed. */
  readonly beforeRequest: () => void;
}

/** One run's way to the services and to state, where its faults happen. */
export class Wire {
  /** The fault, once it has happened. */
  struck?: Fault['how'];
  isDead = false;
  writeCount = 0;

  constructor(
    private readonly ledger: Ledger,
    private readonly options: WireOptions,
  ) {}

  read<T>(label: string, work: () => T): T {
    if (this.isDead) throw new Error('The process is dead.');
    if (this.options.outage?.test(label)) fail(503, 'Service Unavailable');
    this.options.beforeRequest();
    return work();
  }

  write<T>(label: string, work: () => T): T {
    if (this.isDead) throw new Error('The process is dead.');
    const { at, how } = this.options.fault ?? {};
    const number = this.writeCount++;
    const strikes = !this.struck && (at instanceof RegExp ? at.test(label) : at === number);
    if (strikes) this.struck = how;
    if (strikes && how === 'refusal') fail(403, 'Forbidden');
    if (strikes && how === 'bad gateway') fail(502, 'Bad Gateway');
    if (strikes && how === 'kill before') this.#kill();
    this.options.beforeRequest();
    const result = this.ledger.as('runner', work);
    if (strikes && how === 'kill after') this.#kill();
    // As a client does that retries after a lost reply.
    if (strikes && how === 'sent twice') return this.ledger.as('runner', work);
    if (strikes) fail(502, 'Bad Gateway');
    return result;
  }

  #kill(): never {
    this.isDead = true;
    this.options.onKill();
    throw new Error('The process is dead.');
  }
}
