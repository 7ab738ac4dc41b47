import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from '@jest/globals';
import { type Advisor, runWizard } from '../../lib/config/wizard.js';
import { runFor } from '../../lib/host.js';
import { readSettings } from '../../lib/config/settings.js';

const cwd = mkdtempSync(join(tmpdir(), 'kalypso-wizard-'));
afterAll(() => rmSync(cwd, { recursive: true }));

/** Gives the answers in order, and returns the settings with what was asked. */
async function answer(answers: (string | boolean)[], advisor: Partial<Advisor>) {
  const asked: string[] = [];
  const next = async (question: string): Promise<any> => (asked.push(question), answers.shift());
  const prompts = {
    text: async ({ message, fallback }: any) => (await next(message)) || fallback,
    choose: (message: string, choices: readonly any[]) =>
      next(`${message} ${choices.map(({ label }) => label).join(', ')}`),
    confirm: next,
  };
  const silent = {
    contexts: () => [],
    organizations: async () => [],
    objectionTo: async () => undefined,
  };
  const { config } = await runFor(
    { cwd, env: {} },
    {},
    (invocation) => runWizard(readSettings(invocation), prompts, { ...silent, ...advisor }),
    ['init'],
  );
  expect(answers).toEqual([]);
  return { config, asked };
}

test('contexts and organizations are offered as lists', async () => {
  const { config, asked } = await answer(['context', 'prod', 'new', '', '', 'acme', '', 'local'], {
    contexts: () => ['kind', 'prod'],
    organizations: async () => ['acme'],
  });
  expect(asked).toContain('Which context? kind, prod');
  expect(asked).toContain('Who owns the repositories? My own account, acme, Another organization');
  expect(config).toMatchObject({ cluster: { kubeContext: 'prod' }, github: { org: 'acme' } });
});

test('a typo is asked again at once, and the other answers stay', async () => {
  const cluster = ['aks', 'shoop', 'team', false, 'shop', 'team'];
  const repositories = ['new', 'plane', '', 'acmee', false, 'acme', '', 'local'];
  const { config, asked } = await answer([...cluster, ...repositories], {
    async objectionTo(path, { cluster, github }) {
      if (path === 'cluster.name' && cluster.name !== 'shop') return 'No such cluster.';
      return path === 'github.org' && github.org !== 'acme' ? 'No such organization.' : undefined;
    },
  });
  expect(asked.filter((question) => question.endsWith('Keep this answer?'))).toHaveLength(2);
  expect(config).toMatchObject({
    cluster: { name: 'shop', resourceGroup: 'team' },
    repositories: { controlPlane: 'plane' },
    github: { org: 'acme' },
  });
});

test('the user may keep an answer that a service objects to', async () => {
  const { config } = await answer(['context', 'offline', true, 'new', '', '', '', '', 'local'], {
    contexts: () => ['offline'],
    objectionTo: async (path) =>
      path === 'cluster.kubeContext' ? 'It is unreachable.' : undefined,
  });
  expect(config.cluster.kubeContext).toBe('offline');
});
