import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { mkdir, readFile, rm, writeFile } from 'node:fs/promises';
import { basename, delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';

export const PROJECT = fileURLToPath(new URL('../..', import.meta.url));
export const LAB_SOURCE = join(PROJECT, 'test/lab');
const SPECIFICATION = join(LAB_SOURCE, 'environment.yml');
export const CACHE = join(PROJECT, '.lab');
const PREFIX = join(CACHE, 'tools');
const STAMP = join(PREFIX, '.installed');

/** The package unpacks to 400 MB, so it is no dependency, and only this one file is kept. */
const OPENAPI_PACKAGE = '@octokit/openapi@24.0.0';
export const OPENAPI = join(PREFIX, 'api.github.com.json');
export const PLUGINS = join(PREFIX, 'plugins');
export const TOOLS_BIN = join(PREFIX, 'bin');
export const tool = (name: string) => join(TOOLS_BIN, name);

const onPath = (name: string) =>
  (process.env.PATH ?? '').split(delimiter).some((folder) => existsSync(join(folder, name)));
const condaClient = () => ['micromamba', 'mamba', 'conda'].find(onPath);
const wantedStamp = async () =>
  createHash('sha256')
    .update(PREFIX) // A conda prefix does not survive being moved.
    .update(await readFile(SPECIFICATION))
    .update(OPENAPI_PACKAGE)
    .digest('hex');
const isInstalled = async () =>
  existsSync(STAMP) && (await readFile(STAMP, 'utf8')) === (await wantedStamp());

/** Why the lab cannot run here and what to do about it, or nothing when it can. */
export async function obstacle(): Promise<string | undefined> {
  if (process.platform !== 'linux') {
    return 'The lab needs Linux. Run it in a Linux container or virtual machine.';
  }
  const missing = ['git', 'flock', 'setpriv'].filter((name) => !onPath(name));
  if (missing.length > 0) {
    return `The lab needs ${missing.join(', ')}. Install the packages git and util-linux.`;
  }
  if (!condaClient() && !(await isInstalled())) {
    return 'The lab installs its tools with micromamba, mamba or conda, and none is on PATH. Get one at https://mamba.readthedocs.io.';
  }
  return undefined;
}

export async function installTools(): Promise<void> {
  const reason = await obstacle();
  if (reason) throw new Error(reason);
  if (await isInstalled()) return;
  await mkdir(CACHE, { recursive: true });
  await whileLocked(async () => {
    if (await isInstalled()) return;
    process.stderr.write("Installing the lab's tools into .lab/. This happens once.\n");
    await rm(PREFIX, { recursive: true, force: true });
    const create = ['env', 'create', '--quiet', '--prefix', PREFIX, '--file', SPECIFICATION];
    await execa(condaClient()!, create, {
      env: { MAMBA_ALWAYS_YES: 'true', CONDA_ALWAYS_YES: 'true' },
      stdin: 'ignore',
    });
    await installDescription();
    await writeFile(STAMP, await wantedStamp());
  });
}

async function installDescription(): Promise<void> {
  const run = execa({ cwd: PREFIX });
  const { stdout: archive } = await run`npm pack --silent ${OPENAPI_PACKAGE}`;
  await run`tar -xzf ${archive} --strip-components=2 package/generated/${basename(OPENAPI)}`;
  await rm(join(PREFIX, archive));
}

/** The kernel frees this lock when its holder dies, so it cannot go stale. */
async function whileLocked(work: () => Promise<void>): Promise<void> {
  const holder = execa('flock', [join(CACHE, 'install.lock'), 'sh', '-c', 'echo locked; cat']);
  await Promise.race([once(holder.stdout, 'data'), holder]);
  try {
    await work();
  } finally {
    holder.stdin.end();
    await holder;
  }
}
