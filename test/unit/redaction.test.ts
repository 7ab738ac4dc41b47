import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { runFor } from '../../lib/host.js';
import type { Event } from '../../lib/runner.js';
import { runTerraform } from '../../lib/services/terraform/process.js';

test("another program's password changes no name and no data", async () => {
  const env = { POSTGRES_PASSWORD: 'postgres', IMAGE_PULL_SECRET: 'kalypso-registry-credentials' };
  const result = { context: 'postgres-prod', text: 'image: postgres', pull: env.IMAGE_PULL_SECRET };
  const events: Event[] = [];
  const told: Event = { type: 'info', message: 'On the kubeconfig context postgres' };
  const host = { env, onEvent: (event: Event) => events.push(event) };
  expect(await runFor(host, {}, ({ io }) => (io.tell(told), result), ['status'])).toEqual(result);
  expect(events).toEqual([told]);
});

test("a command in a user's file is not spelled like one in a remedy", async () => {
  const text = 'Run `kalypso-bootstrap status` with the-token.';
  const host = { env: { GITHUB_TOKEN: 'the-token' }, program: 'npm run bootstrap --' };
  const result = { content: text, diff: text, remedy: text };

  expect(await runFor(host, { name: 'east' }, () => result, ['preview'])).toEqual({
    content: 'Run `kalypso-bootstrap status` with [redacted].',
    diff: 'Run `kalypso-bootstrap status` with [redacted].',
    remedy: 'Run `npm run bootstrap -- status --name east` with [redacted].',
  });
});

test('every variable from which the services take a credential is hidden everywhere', async () => {
  const folder = new URL('../../lib/services/', import.meta.url);
  const source = readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .filter((file) => file.endsWith('.ts'))
    .map((file) => readFileSync(new URL(file, folder), 'utf8'))
    .join('\n');
  const named = source.match(/(?<=env\.|')[A-Z]\w*_(TOKEN|token|SECRET|PASSWORD)\b/g)!;
  // Azure's variables are written without their two prefixes.
  const names = named.flatMap((one) =>
    /^CLIENT_/.test(one) ? [`ARM_${one}`, `AZURE_${one}`] : one,
  );
  expect(new Set(names).size).toBeGreaterThan(15);
  for (const name of names) {
    const said = await runFor({ env: { [name]: 'postgres' } }, {}, () => `${name} postgres-prod`, [
      'status',
    ]);
    expect(said).toBe(`${name} [redacted]-prod`);
  }
});

test('a token that begins with another is hidden whole', async () => {
  const env = { GITHUB_TOKEN: 'one-token', GH_REPO_TOKEN: 'one-token-and-more' };
  expect(await runFor({ env }, {}, () => env.GH_REPO_TOKEN, ['status'])).toBe('[redacted]');
});

test.each([
  [
    'a diagnostic',
    `echo '{"type":"diagnostic","@message":"'$SAID'","diagnostic":{"severity":"error","summary":"No.","detail":"'$SAID'"}}'`,
  ],
  ['its standard error', 'echo $SAID >&2'],
])('what Terraform repeats of its variables is hidden in %s', async (_, script) => {
  const env = {
    PGPASSWORD: 'postgres',
    ARM_ACCESS_KEY: 'a-long-and-generated-key',
    SAID: 'postgres-prod,user:postgres@db,Key%20a-long-and-generated-key',
  };
  const events: Event[] = [];
  const { message } = await runFor(
    { env, onEvent: (event) => events.push(event) },
    {},
    ({ io }) =>
      runTerraform(
        { command: '/bin/sh', env, io },
        '.',
        ['-c', `${script}; exit 1`],
        () => undefined,
      ),
    ['status'],
  ).catch((error) => error);
  expect(message).toContain('postgres-prod,user:[redacted]@db,Key%20[redacted]');
  expect(JSON.stringify(events)).not.toMatch(/:postgres@|generated/);
});
