import { providerOf } from '../../../constructs/terraform/state-addresses.js';
import type { GitHub } from '../github/client.js';
import { KalypsoError } from '../../base/errors.js';
import type { TerraformEvent } from './events.js';
import type { Io } from '../../base/io.js';

const NOTICE_MS = 15_000;
const LONGEST_WAIT_MS = 300_000;

/** GitHub's provider waits out a rate limit silently and forever. This reports and limits the wait. */
export class GitHubWatch {
  readonly #giveUp = new AbortController();
  readonly #pending = new Set<string>();
  #timers: NodeJS.Timeout[] = [];

  constructor(
    private readonly io: Io,
    private readonly github: GitHub,
  ) {}

  get signal(): AbortSignal {
    return this.#giveUp.signal;
  }

  observe({ type, hook }: TerraformEvent): void {
    const address = hook?.resource.addr ?? '';
    if (providerOf(address) !== 'github' || type === 'apply_progress') return;
    if (type.endsWith('_start')) this.#pending.add(address);
    else this.#pending.delete(address);
    this.stop();
    if (this.#pending.size === 0) return;
    this.#timers = [
      setTimeout(() => void this.#notice(), NOTICE_MS),
      setTimeout(
        () => this.#abort('GitHub has let nothing through for five minutes.'),
        LONGEST_WAIT_MS,
      ),
    ];
  }

  stop(): void {
    for (const timer of this.#timers) clearTimeout(timer);
  }

  async #notice(): Promise<void> {
    this.io.tell({
      type: 'info',
      message: 'GitHub is slow or limiting requests. Waiting 300s at most.',
    });
    const lifts = await rateLimitLifts(this.github).catch(() => undefined);
    if (lifts && lifts.getTime() - Date.now() > LONGEST_WAIT_MS)
      this.#abort(`The GitHub token has no calls left until ${lifts.toISOString()}.`);
  }

  #abort(message: string): void {
    const remedy = `Wait, then run \`${this.io.commands.again}\` again.`;
    this.#giveUp.abort(new KalypsoError({ code: 'GITHUB_RATE_LIMITED', message, remedy }));
  }
}

/** When the token may call again, if it may not now. Asking costs no call. */
async function rateLimitLifts(github: GitHub): Promise<Date | undefined> {
  const { remaining, reset } = (await github.rateLimit.get()).data.resources.core;
  return remaining === 0 ? new Date(reset * 1000) : undefined;
}
