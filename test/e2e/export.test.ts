import { once } from 'node:events';
import { readdir } from 'node:fs/promises';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { loadConfig } from '../../lib/config/load.js';
import { rootModules } from '../../lib/fleet/members/export.js';
import { TOOLS_BIN } from '../lab/tools.js';
import { moduleAt } from './stacks.js';
import { bootstrap, cdktf, CLI, freshLabs, sharedLab, succeed, writeConfig } from './support.js';

const SMALLEST = { cluster: { kubeContext: 'lab' }, repositories: { create: true } };

describe('what is written', () => {
  const lab = sharedLab();
  const RICHEST = {
    cluster: {
      create: true,
      auth: 'entra',
      autoscale: { min: 1, max: 5 },
      authorizedIpRanges: ['203.0.113.0/24'],
      tags: { 'cost centre': '${none}', équipe: 'a\nb' },
    },
    repositories: { create: true, gitops: 'acme/gitops', gitopsBaseCommit: 'a'.repeat(40) },
    environments: [
      'dev',
      { name: 'qa', brought: true },
      { name: '2nd', ephemeral: true },
      { name: 'prod', reviewers: ['octocat', 'acme/release'] },
    ],
    scheduler: { values: { tolerations: [{ key: 'a' }], nodeSelector: { 'a/b': 'c' } } },
    state: { backend: 'azurerm', config: { storage_account_name: 'a', container_name: 'b' } },
  };

  test.each(['hcl', 'json'])(
    'as %s, with no Terraform or credentials, is valid',
    async (format) => {
      await writeConfig(lab, RICHEST);

      const env = { PATH: join(lab.dir, 'nothing'), NODE_OPTIONS: lab.env.NODE_OPTIONS };
      await lab.run({ env })`${process.execPath} ${CLI} export --format ${format} --out ${format}`;
      const module = moduleAt(lab, format);
      await module.run('fmt', '-check', '-diff', '-recursive');
      expect(await module.diagnostics()).toEqual([]);
      // In JSON, tflint does not see where a provider alias is used.
      const rules = format === 'json' ? ['--disable-rule=terraform_unused_declarations'] : [];
      const linted = await lab.run({
        cwd: module.cwd,
        reject: false,
        all: true,
      })`tflint --recursive ${rules}`;
      expect([linted.all, linted.exitCode]).toEqual(['', 0]);
    },
  );

  test('by `cdktf synth --hcl` is valid, and replaces earlier JSON', async () => {
    await writeConfig(lab, SMALLEST);
    const module = moduleAt(lab, 'cdktf.out/stacks/kalypso');
    await module.write('cdk.tf.json', '{}');
    await cdktf(lab, ['synth', '--hcl']);
    expect((await readdir(module.cwd)).filter((file) => /\.tf/.test(file))).toEqual(['cdk.tf']);
    await module.run('fmt', '-check', '-diff');
    expect(await module.diagnostics()).toEqual([]);
  });

  test('by cdktf is refused where Helm would read another kubeconfig', async () => {
    await writeConfig(lab, SMALLEST);
    const env = { KUBE_CONFIG_PATHS: join(lab.dir, 'other') };
    const { exitCode, all } = await cdktf(lab, ['synth', '--app', 'node dist/main.js'], env);
    expect([exitCode, all]).toEqual([1, expect.stringContaining('Unset KUBE_CONFIG_PATHS')]);
  });

  const SKIPS = ['credentials_validation', 'requesting_account_id', 'metadata_api_check'];
  const BACKENDS: Record<string, (host: string) => object> = {
    s3: (host) => ({
      bucket: 'state',
      region: 'us-east-1',
      endpoints: { s3: `http://${host}` },
      use_path_style: true,
      ...Object.fromEntries(SKIPS.map((check) => [`skip_${check}`, true])),
    }),
    gcs: (host) => ({ bucket: 'state', storage_custom_endpoint: `http://${host}/storage/v1/` }),
    pg: (host) => ({ conn_str: `postgres://kalypso@${host}/state?sslmode=disable` }),
    http: (host) => ({ address: `http://${host}/state`, retry_max: 0 }),
    cloud: (host) => ({ hostname: host, organization: 'acme', workspaces: { name: 'kalypso' } }),
  };
  const CREDENTIALS = {
    AWS_ACCESS_KEY_ID: 'id',
    AWS_SECRET_ACCESS_KEY: 'key',
    AWS_EC2_METADATA_DISABLED: 'true',
    GOOGLE_OAUTH_ACCESS_TOKEN: 'token',
  };

  // `validate` does not read a backend's settings. `init` does, before it connects.
  test.each(Object.keys(BACKENDS))(
    'for the backend %s gets as far as its server',
    async (backend) => {
      let connections = 0;
      const server = createServer((_, response) => response.writeHead(403).end());
      server.on('connection', () => connections++).listen(0, '127.0.0.1');
      server.on('clientError', (_, socket) => socket.destroy());
      await once(server, 'listening');
      try {
        const config = BACKENDS[backend]!(`127.0.0.1:${(server.address() as AddressInfo).port}`);
        await writeConfig(lab, { ...SMALLEST, state: { backend, config } });
        for (const [format, file] of [
          ['hcl', 'backend.tf'],
          ['json', 'backend.tf.json'],
        ] as const) {
          const module = moduleAt(lab, `${backend}-${format}`, 'terraform', CREDENTIALS);
          const files = rootModules(loadConfig({ env: {}, cwd: lab.dir }), format);
          await module.write(file, files.get(file)!);
          await module.run('fmt', '-check', '-diff');
          expect(await module.diagnostics()).toEqual([]);
          connections = 0;
          const refusal = await module.run('init').catch(String);
          expect(connections > 0 || refusal).toBe(true);
        }
      } finally {
        server.close();
      }
    },
  );
});

/** Provider 6.13 deprecates `plaintext_value`, for an argument that 5.45 lacks. */
const UNEXPECTED_WARNING = /Warning: (?![^]{0,400}plaintext_value)/;

describe('exported HCL', () => {
  const lab = freshLabs();

  test.each(['terraform', 'tofu'])('applies with %s alone, and all then agree', async (binary) => {
    await writeConfig(lab, {
      ...SMALLEST,
      ...(binary === 'tofu' && { github: { org: 'lab-org' }, environments: ['dev', 'prod'] }),
      state: { backend: 'kubernetes' },
    });
    await succeed(lab, 'export --out module');

    expect(await readdir(TOOLS_BIN)).not.toContain('node');
    const TF_VAR_kubeconfig_paths = JSON.stringify([lab.env.KUBECONFIG]);
    const module = moduleAt(lab, 'module', binary, { PATH: TOOLS_BIN, TF_VAR_kubeconfig_paths });
    await module.run('init', `-backend-config=config_path=${lab.env.KUBECONFIG}`);
    await module.apply();
    await lab.run`kubectl wait --for condition=Ready -n flux-system kustomization/control-plane`;
    const declared = await lab.run`kubectl get environments -n kalypso-system -o name`;
    expect(declared.stdout).toMatch(/\/dev$/m);

    const env = { TERRAFORM_BINARY_NAME: binary };
    const { exitCode, all } = await bootstrap(lab, 'plan --detailed-exitcode', { env });
    expect(exitCode === 0 || all).toBe(true);
    const flags = ['--no-color', '--app', 'node dist/main.js'];
    const { stdout } = await cdktf(lab, ['diff', ...flags], env);
    expect(stdout).toContain('No changes.');
    if (binary === 'tofu') return;

    await succeed(lab, 'export --format json --out module');
    expect((await module.settle()).stdout).not.toMatch(UNEXPECTED_WARNING);
    // Provider 5.45 replaces a secret to change it, which must not look like a stale record.
    const rotating = await module.run('plan', '-var=promotion_token=another');
    expect(rotating.stdout).toMatch(
      /github_actions_secret.token\S+ (must be replaced|will be updated)/,
    );
    await expect(module.run('plan', '-destroy')).rejects.toThrow('prevent_destroy');
  });
});
