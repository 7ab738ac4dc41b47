import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, readdir, rename, rm, stat, symlink, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { execa } from 'execa';
import { shellWord } from '../../lib/base/command-line.js';
import { CACHE, PLUGINS, tool } from './tools.js';

const ARCHIVES = join(CACHE, 'providers');
/** `zipfile`'s own command line compresses, which takes a minute for the largest provider. */
const ZIP = 'import sys, zipfile; zipfile.ZipFile(sys.argv[1], "w").write(*sys.argv[2:])';
const REGISTRIES = ['registry.terraform.io', 'registry.opentofu.org'];

/**
 * Links the providers into one filesystem mirror and returns a CLI configuration that uses it.
 * They are zip archives, which Terraform unpacks as it does a registry's.
 */
export async function buildProviderMirror(dir: string, preferred?: string): Promise<string> {
  const mirror = join(dir, 'providers');
  const first = preferred ? await packagesIn(preferred) : [];
  const rest = (await packagesIn(PLUGINS)).filter(
    ({ type }) => !first.some((found) => found.type === type),
  );
  for (const { folder, type, release } of [...first, ...rest]) {
    // conda-forge files every provider under hashicorp.
    const namespace = type === 'github' ? 'integrations' : 'hashicorp';
    const archive = await archiveOf(folder);
    for (const registry of REGISTRIES) {
      const target = join(mirror, registry, namespace, type);
      await mkdir(target, { recursive: true });
      await symlink(archive, join(target, `terraform-provider-${type}_${release}.zip`));
    }
  }
  const configuration = join(dir, 'terraformrc');
  await writeFile(
    configuration,
    `provider_installation {\n  filesystem_mirror {\n    path = ${JSON.stringify(mirror)}\n  }\n}\n`,
  );
  return configuration;
}

/**
 * Made once for each program. With launchers it holds only a script that starts the provider,
 * because every Terraform command hashes each package first, and for the real ones that takes seconds.
 */
async function archiveOf(folder: string): Promise<string> {
  const name = (await readdir(folder)).find((one) => one.startsWith('terraform-provider-'))!;
  const program = join(folder, name);
  const isLauncher = process.env.LAB_PROVIDER_LAUNCHERS === '1';
  const key = JSON.stringify([program, (await stat(program)).mtimeMs, isLauncher]);
  const archive = join(ARCHIVES, `${createHash('sha256').update(key).digest('hex')}.zip`);
  if (existsSync(archive)) return archive;

  await mkdir(ARCHIVES, { recursive: true });
  const draft = await mkdtemp(join(ARCHIVES, 'draft-'));
  const [launcher, zip] = [join(draft, name), join(draft, basename(archive))];
  await writeFile(launcher, `#!/bin/sh\nexec ${shellWord(program)} "$@"\n`, { mode: 0o755 });
  await execa(tool('python3'), ['-c', ZIP, zip, isLauncher ? launcher : program, name]);
  await rename(zip, archive);
  await rm(draft, { recursive: true });
  return archive;
}

/** The folders `<namespace>/<type>/<version>/<platform>` of an unpacked mirror. */
async function packagesIn(mirror: string) {
  const root = join(mirror, REGISTRIES[0]!);
  return (await readdir(root, { recursive: true }))
    .map((path) => path.split('/'))
    .filter((parts) => parts.length === 4)
    .map((parts) => ({
      folder: join(root, ...parts),
      type: parts[1]!,
      release: parts.slice(2).join('_'),
    }));
}
