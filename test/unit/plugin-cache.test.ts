import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, expect, test } from '@jest/globals';
import { withPluginCache } from '../../lib/services/terraform/plugin-cache.js';

const env = { TF_PLUGIN_CACHE_DIR: mkdtempSync(join(tmpdir(), 'kalypso-cache-')) };
const { signal } = new AbortController();
afterAll(() => rmSync(env.TF_PLUGIN_CACHE_DIR, { recursive: true }));

test('two installs take turns, also after one has failed', async () => {
  const steps: string[] = [];
  const install = async () => {
    steps.push('start');
    await sleep(50);
    steps.push('end');
    throw new Error('The registry is down.');
  };
  await Promise.allSettled([1, 2].map(() => withPluginCache(env, signal, install)));
  expect(steps).toEqual(['start', 'end', 'start', 'end']);
  expect(readdirSync(env.TF_PLUGIN_CACHE_DIR)).toEqual([]);
});
