import { existsSync } from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { lock } from 'proper-lockfile';

const POLL_MS = 500;

/** Terraform's plugin cache is not safe for two installs at once, so they take turns. */
export async function withPluginCache<T>(
  { TF_PLUGIN_CACHE_DIR: cache }: NodeJS.ProcessEnv,
  signal: AbortSignal,
  install: () => Promise<T>,
): Promise<T> {
  if (!cache || !existsSync(cache)) return install();
  const lockfilePath = path.join(cache, '.kalypso-bootstrap.lock');
  for (;;) {
    // A machine that slept has lost the lock, which is no reason to end the run.
    const release = await lock(cache, { lockfilePath, onCompromised: () => undefined }).catch(
      (error: unknown) => (error as NodeJS.ErrnoException).code,
    );
    if (release === 'ELOCKED') await sleep(POLL_MS, undefined, { signal });
    // Nobody can overwrite a provider in a cache that is read-only.
    else if (typeof release !== 'function') return install();
    else return install().finally(() => release().catch(() => undefined));
  }
}
