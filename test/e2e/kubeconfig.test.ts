/** The forms of a kubeconfig, each with kubectl as the judge of whether it works. */
import { mkdir, readFile, symlink, writeFile } from 'node:fs/promises';
import { delimiter, join } from 'node:path';
import { beforeAll, expect, test } from '@jest/globals';
import { parse, stringify } from 'yaml';
import which from 'which';
import { ON_CONTEXT, report, sharedLab } from './support.js';

const lab = sharedLab();
const inFolder = (name: string) => join(lab.dir, 'kube', name);
const apiVersion = 'client.authentication.k8s.io/v1beta1';
let original: string;
let token: string;

/** Writes the lab's kubeconfig with an edit, and returns its path. */
async function edited(edit: (config: any) => void) {
  const config = parse(original);
  edit(config);
  await writeFile(inFolder('config'), stringify(config, { lineWidth: 0 }));
  return inFolder('config');
}
const withUser = (user: () => object) => (config: any) => (config.users[0].user = user());
const check = (env: object) => report(lab, `check ${ON_CONTEXT}`, { env: { ...env } });
const kubectl = (KUBECONFIG: string) =>
  lab.run({ env: { ...lab.env, KUBECONFIG }, reject: false })`kubectl --context lab get namespaces`;

async function expectReached(KUBECONFIG: string) {
  expect(await kubectl(KUBECONFIG)).toMatchObject({ exitCode: 0 });
  expect(await check({ KUBECONFIG })).toMatchObject({ exitCode: 0, errors: [] });
}

beforeAll(async () => {
  original = await readFile(lab.env.KUBECONFIG, 'utf8');
  const { users, clusters } = parse(original);
  token = users[0].user.token;
  await mkdir(inFolder('bin'), { recursive: true });
  const decoded = {
    'ca.crt': clusters[0].cluster['certificate-authority-data'],
    'client.crt': users[0].user['client-certificate-data'],
    'client.key': users[0].user['client-key-data'],
  };
  for (const [name, data] of Object.entries(decoded))
    await writeFile(inFolder(name), Buffer.from(data, 'base64'));
  await writeFile(inFolder('token'), `${token}\n`);
  await writeFile(inFolder('empty'), '');
  const credential = JSON.stringify({ apiVersion, kind: 'ExecCredential', status: { token } });
  const plugin = `#!/bin/sh
case "$KUBERNETES_EXEC_INFO$SIGNED_IN" in *server*|*sure) echo '${credential}' ;; *) exit 1 ;; esac
`;
  await writeFile(inFolder('bin/invented-login'), plugin, { mode: 0o755 });
});

const plugin = { apiVersion, command: './bin/invented-login' };
const FORMS: Record<string, (config: any) => void> = {
  'a token file': withUser(() => ({ tokenFile: 'token' })),
  'certificate files': withUser(() => ({
    'client-certificate': 'client.crt',
    'client-key': 'client.key',
  })),
  'a plugin that needs the cluster': withUser(() => ({
    exec: { ...plugin, provideClusterInfo: true },
  })),
  'a plugin with variables': withUser(() => ({
    exec: { ...plugin, env: [{ name: 'SIGNED_IN', value: 'sure' }] },
  })),
  'an authority file and a server name': ({ clusters: [entry] }) => {
    const { server } = entry.cluster;
    entry.cluster = { server, 'certificate-authority': 'ca.crt', 'tls-server-name': 'localhost' };
  },
  'unchecked TLS and a final slash': ({ clusters: [entry] }) => {
    entry.cluster = { server: `${entry.cluster.server}/`, 'insecure-skip-tls-verify': true };
  },
  'half-made entries beside it': (config) => {
    config.contexts.unshift({ name: 'typo', context: { cluster: '', namespace: 'x' } });
    config.users.unshift({ name: 'nobody' });
    config['current-context'] = 'typo';
  },
};

test.each(Object.keys(FORMS))('a context with %s is reached', async (form) =>
  expectReached(await edited(FORMS[form]!)),
);

test('a context is merged from several files, of which one is empty and one missing', async () => {
  await writeFile(inFolder('users'), stringify({ users: parse(original).users }));
  const rest = await edited((config) => delete config.users);
  await expectReached([...['empty', 'missing', 'users'].map(inFolder), rest].join(delimiter));
});

test('impersonation is honoured', async () => {
  const KUBECONFIG = await edited(withUser(() => ({ token, as: 'someone-without-rights' })));
  expect((await kubectl(KUBECONFIG)).stderr).toContain('someone-without-rights');
  expect((await check({ KUBECONFIG })).errors).toEqual(['CLUSTER_FORBIDDEN']);
});

test.each([
  ['a plugin that is missing', { exec: { apiVersion, command: 'invented-absent-login' } }],
  ['a plugin that fails', { exec: plugin }],
  ['a file that is missing', { 'client-certificate': 'gone.crt', 'client-key': 'gone.key' }],
])('%s is blamed on its entry and file', async (_, user) => {
  const KUBECONFIG = await edited(withUser(() => user));
  expect(await kubectl(KUBECONFIG)).toMatchObject({ exitCode: 1 });
  const { errors, said } = await check({ KUBECONFIG });
  expect(errors).toEqual(['KUBECONFIG_UNUSABLE']);
  expect(said).toContain(`lab in ${KUBECONFIG}`);
  expect(said).not.toContain('network');
});

test('a file that is not YAML is named, and none of it is quoted', async () => {
  await writeFile(inFolder('broken'), `users:\n- user: { token: ${token} ]\n`);
  const { errors, said } = await check({ KUBECONFIG: inFolder('broken') });
  expect(errors).toEqual(['KUBECONFIG_UNUSABLE']);
  expect(said).toContain(inFolder('broken'));
  expect(said).not.toContain(token);
});

test('without kubectl, a plain context is still reached', async () => {
  const PATH = inFolder('without-kubectl');
  await mkdir(PATH);
  for (const name of ['node', 'terraform', 'git'])
    await symlink(await which(name, { path: lab.env.PATH }), join(PATH, name));
  expect(await check({ PATH })).toMatchObject({ exitCode: 0, warnings: ['TOOL_SUGGESTED'] });
});
