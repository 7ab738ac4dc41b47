import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, describe, expect, test } from '@jest/globals';
import { refuse } from '../../lib/base/errors.js';
import { type Io, Writes } from '../../lib/base/io.js';
import { amend, loadConfig } from '../../lib/config/load.js';
import { saveConfig } from '../../lib/config/save.js';
import { runFor } from '../../lib/host.js';
import { type Event, exportTerraform, init, KalypsoError, manual, plan } from '../../lib/runner.js';

let cwd: string;
beforeEach(() => void (cwd = mkdtempSync(join(tmpdir(), 'kalypso-runner-'))));
afterEach(() => rmSync(cwd, { recursive: true }));

const SETTINGS = { kubeContext: 'kind', createRepos: true };
const file = () => join(cwd, 'kalypso.yaml');

describe('the runner as a library', () => {
  test("takes typed options and the host's folder, and returns a typed result", async () => {
    const result = await init({ ...SETTINGS, environments: ['dev', 'prod'] }, { cwd, env: {} });
    expect(result.file).toBe(file());
    expect(readFileSync(file(), 'utf8')).toMatch(/environments:.*dev.*prod/s);
  });

  test('rejects with the codes of the command line, and tells the same errors as events', async () => {
    const events: Event[] = [];
    const error = await plan({}, { cwd, env: {}, onEvent: (event) => events.push(event) }).catch(
      (cause) => cause,
    );
    expect(error).toBeInstanceOf(KalypsoError);
    expect([error.exitCode, error.problems[0].code]).toEqual([2, 'CONFIG_MISSING']);
    expect(events.filter(({ type }) => type === 'error')).toMatchObject(error.problems);
  });

  test("spells a suggested command with each call's own program and installation", async () => {
    const remedies = await Promise.all(
      ['one', 'two'].map((name) =>
        exportTerraform({ name }, { cwd, env: {}, program: `run-${name}` }).catch(
          (error) => error.problems[0].remedy,
        ),
      ),
    );
    expect(remedies).toEqual([
      'Run `run-one export --format hcl --out terraform --name one`.',
      'Run `run-two export --format hcl --out terraform --name two`.',
    ]);
  });

  test('redacts events, questions, results and errors, and remembers no secret afterwards', async () => {
    const secret = 'a-planted-credential';
    const seen: unknown[] = [];
    const confirm = async (message: string) => seen.push(message) > 0;
    const host = {
      env: { GITHUB_TOKEN: secret },
      onEvent: (event: Event) => seen.push(event),
      prompts: { confirm } as any,
    };
    const result = await runFor(
      host,
      {},
      async ({ io }) => {
        io.tell({ type: 'info', message: `as base64: ${btoa(secret)}` });
        await io.prompts!.confirm(`Use ${secret}?`, true);
        return { nested: [secret] };
      },
      ['status'],
    );
    const error = await runFor(
      host,
      {},
      () => Promise.reject(new Error('No.', { cause: new Error(secret) })),
      ['status'],
    ).catch((cause) => cause);
    const all = JSON.stringify([seen, result, error.message, error.stack, String(error.cause)]);
    expect(all).not.toContain(secret);
    expect(all).not.toContain(btoa(secret).slice(0, 20));
    expect([result, error.message]).toEqual([{ nested: ['[redacted]'] }, 'No.: [redacted]']);
    expect(await runFor({ env: {} }, {}, () => secret, ['status'])).toBe(secret);
  });

  test('closes what a command opened, also when it fails', async () => {
    const closed: string[] = [];
    const failing = runFor(
      { env: {} },
      {},
      ({ io }) => {
        io.onClose(() => Promise.reject(new Error('Closed already.')));
        io.onClose(() => closed.push('server'));
        throw new Error('No.');
      },
      ['status'],
    );
    await expect(failing).rejects.toThrow('No.');
    expect(closed).toEqual(['server']);
  });

  test("the manual replaces an earlier manual, and never someone's own file", async () => {
    const host = { cwd, env: { GITHUB_TOKEN: 'unused' } };
    const write = () => manual({ ...SETTINGS, org: 'acme' }, host);
    expect([await write(), await write()]).toEqual([
      { file: 'KALYPSO.md' },
      { file: 'KALYPSO.md' },
    ]);
    writeFileSync(join(cwd, 'KALYPSO.md'), 'Our notes');
    await expect(write()).rejects.toMatchObject({ exitCode: 2 });
    expect(readFileSync(join(cwd, 'KALYPSO.md'), 'utf8')).toBe('Our notes');
  });

  test.each(['USAGE', 'NAMESPACE_TAKEN'] as const)(
    'exits 1 on %s after any write',
    async (code) => {
      const failing = (writes: (io: Io) => void) =>
        runFor({ env: {} }, {}, ({ io }) => (writes(io), refuse(code, 'No.', '')), [
          'destroy',
        ]).catch(({ exitCode, details }) => [exitCode, details]);
      expect(await failing(() => undefined)).toEqual([code === 'USAGE' ? 2 : 3, undefined]);
      expect(await failing((io) => io.writes.note())).toEqual([1, {}]);
      expect(await failing((io) => new Writes(io.writes).note())).toEqual([1, {}]);
    },
  );
});

describe('saving onto a file that was edited since it was read', () => {
  function readThenEdit(edit: (text: string) => string) {
    writeFileSync(
      file(),
      'cluster: { kubeContext: kind }\nenvironments: [dev]\nscheduler: { timeoutMinutes: 5 }\n',
    );
    const loaded = loadConfig({ env: {}, cwd });
    writeFileSync(file(), edit(readFileSync(file(), 'utf8')));
    return loaded;
  }

  test('keeps a changed, a removed and an added key beside its own', () => {
    const loaded = readThenEdit((text) =>
      text.replace('[dev]', '[dev, qa]').replace(/scheduler.*/, 'github: { org: acme }'),
    );
    saveConfig(amend(loaded, { 'flux.install': true }));
    const { given } = loadConfig({ env: {}, cwd });
    expect(given).toMatchObject({
      environments: [{ name: 'dev' }, { name: 'qa' }],
      'github.org': 'acme',
      'flux.install': true,
    });
    expect(given).not.toHaveProperty(['scheduler.timeoutMinutes']);
  });

  test('refuses a key that both have changed, and leaves the file', () => {
    const loaded = readThenEdit((text) => text.replace('[dev]', '[dev, qa]'));
    const edited = readFileSync(file(), 'utf8');
    expect(() => saveConfig(amend(loaded, { environments: ['dev', 'prod'] }))).toThrow(
      'environments was edited during this run',
    );
    expect(readFileSync(file(), 'utf8')).toBe(edited);
  });
});

describe('a password in the settings of a backend', () => {
  const exported = (config: object) => {
    writeFileSync(file(), JSON.stringify({ state: { backend: 'pg', config } }));
    return exportTerraform({ ...SETTINGS, out: 'tf' }, { cwd, env: {} });
  };

  test.each([
    { conn_str: 'host=db user=kalypso password=planted dbname=state' },
    { conn_str: "host=db PASSWORD = 'planted'" },
    { conn_str: 'postgres://db/state?user=kalypso&password=planted' },
    { conn_str: 'postgres://db/state?sslpassword=planted' },
    { conn_str: 'postgres://kalypso:planted@db/state' },
    { endpoints: { s3: 'https://store.example/state?sv=1&sig=planted' } },
  ])('is refused and not repeated: %j', async (config) => {
    const { problems } = await exported(config).catch((error) => error);
    expect(problems).toMatchObject([{ code: 'CONFIG_INVALID' }]);
    expect(JSON.stringify(problems)).not.toContain('planted');
  });

  test('is not suspected in a connection string that has none', async () => {
    const { files } = await exported({
      conn_str: 'host=db user=password_admin passfile=/run/pgpass',
    });
    expect(files).toContain('backend.tf');
  });
});
