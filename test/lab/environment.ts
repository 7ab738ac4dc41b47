import { mkdir, symlink, writeFile } from 'node:fs/promises';
import { delimiter, join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { LAB_SOURCE, PROJECT, TOOLS_BIN } from './tools.js';

/** An allow list, since no list of the places where credentials hide is complete. */
const INHERITED =
  /^(LANG|LC_\w+|TZ|TERM|COLORTERM|NO_COLOR|FORCE_COLOR|USER|LOGNAME|SHELL|TMPDIR|CI|GOGC|TF_DISABLE_PLUGIN_TLS|LAB_\w+)$/;

/** For the suite and the sweep, whose time is mostly Terraform's. The benchmarks run without. */
export const SAVES_CPU = {
  // Terraform, its providers and the API server collect garbage less often.
  GOGC: process.env.GOGC ?? '400',
  // Terraform makes no certificate each time that it starts a provider.
  TF_DISABLE_PLUGIN_TLS: '1',
  // Terraform hashes a short script in place of each provider.
  LAB_PROVIDER_LAUNCHERS: '1',
};

const GIT_CONFIGURATION = `[user]
  name = Lab User
  email = lab-user@example.com
[init]
  defaultBranch = main
[credential "https://github.com"]
  helper = "!f() { echo username=x-access-token; echo password=$GITHUB_TOKEN; }; f"
`;

/** Where the lab runs its own children: a scratch folder, and variables that keep them on loopback. */
export interface Sandbox {
  dir: string;
  env: Record<string, string>;
}

/** Variables that cut a child off from the user's files, logins and network. */
export async function isolatedEnvironment(lab: {
  dir: string;
  proxyUrl: string;
  authorityFile: string;
  strayLog: string;
}): Promise<Record<string, string>> {
  const home = join(lab.dir, 'home');
  await mkdir(home);
  await writeFile(join(home, '.gitconfig'), GIT_CONFIGURATION);
  const proxy = {
    HTTPS_PROXY: lab.proxyUrl,
    HTTP_PROXY: lab.proxyUrl,
    NO_PROXY: '127.0.0.1,localhost',
  };
  const bin = join(lab.dir, 'bin');
  await mkdir(bin, { recursive: true });
  const { LAB_TERRAFORM } = process.env;
  if (LAB_TERRAFORM) await symlink(resolve(LAB_TERRAFORM), join(bin, 'terraform'));
  const path = [bin, TOOLS_BIN, join(PROJECT, 'node_modules/.bin')];
  return {
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => INHERITED.test(name))),
    PATH: [...path, process.env.PATH].join(delimiter),
    HOME: home,

    ...proxy,
    ...Object.fromEntries(Object.entries(proxy).map(([name, url]) => [name.toLowerCase(), url])),
    NODE_OPTIONS: `--import=${pathToFileURL(join(LAB_SOURCE, 'loopback-guard.js'))}`,
    LAB_STRAY_LOG: lab.strayLog,

    SSL_CERT_FILE: lab.authorityFile,
    NODE_EXTRA_CA_CERTS: lab.authorityFile,
    CURL_CA_BUNDLE: lab.authorityFile,
    GIT_SSL_CAINFO: lab.authorityFile,
    GIT_CONFIG_NOSYSTEM: '1',
    GIT_TERMINAL_PROMPT: '0',

    CHECKPOINT_DISABLE: '1',
    DISABLE_VERSION_CHECK: '1',
    DO_NOT_TRACK: '1',
    ACT_DISABLE_VERSION_CHECK: '1',
    GH_NO_UPDATE_NOTIFIER: '1',
    GH_TELEMETRY: 'false',
    npm_config_update_notifier: 'false',
  };
}
