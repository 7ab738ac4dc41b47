import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from '@jest/globals';
import type { Prompts } from '../../lib/base/io.js';
import { up } from '../../lib/runner.js';

const root = mkdtempSync(join(tmpdir(), 'kalypso-wizard-'));
afterAll(() => rmSync(root, { recursive: true }));

const prompts: Prompts = {
  text: async ({ fallback = '' }) => fallback,
  choose: async (_, choices) => choices[0]!.value,
  confirm: async () => true,
};

/** The unknown member ends the run after the wizard, before any check. */
async function fileAfterRefusal(text?: string) {
  const cwd = mkdtempSync(join(root, 'run-'));
  const file = join(cwd, 'kalypso.yaml');
  if (text) writeFileSync(file, text);
  const env = { PATH: cwd, HOME: cwd, GITHUB_API_URL: 'http://127.0.0.1:1' };
  await expect(up({ kubeContext: 'one', member: 'nobody' }, { cwd, env, prompts })).rejects.toThrow(
    'has no member nobody',
  );
  return readFileSync(file, 'utf8');
}

test("a refused up keeps the wizard's answers in a new file", async () => {
  expect(await fileAfterRefusal()).toContain('repositories:');
});

test('a refused up leaves a file that was there as it was', async () => {
  expect(await fileAfterRefusal('name: shop\n')).toBe('name: shop\n');
});
