import { existsSync } from 'node:fs';
import path from 'node:path';
import { lock } from 'proper-lockfile';
import { poll } from '../../base/poll.js';

const POLL_MS = 500;

/** Terraform's plugin cache is not safe for two installs at once, so they take turns. */
export async function withPluginCache<T>(
  { TF_PLUGIN_CACHE_DIR: cache }: NodeJS.ProcessEnv,
  signal: AbortSignal,
  install: () => Promise<T>,
): Promise<T> {
  if (!cache || !existsSync(cache)) return install();
  const lockfilePath = path.join(cache, '.kalypso-bootstrap.lock');
  const release = await poll(
    () =>
      // A machine that slept has lost the lock, which is no reason to end the run.
      lock(cache, { lockfilePath, onCompromised: () => undefined }).catch(
        (error: unknown) => (error as NodeJS.ErrnoException).code,
      ),
    { until: (answer) => answer !== 'ELOCKED', intervalMs: POLL_MS, signal },
  );
  // Nobody can overwrite a provider in a cache that is read-only.
  if (typeof release !== 'function') return install();
  return install().finally(() => release().catch(() => undefined));
}
