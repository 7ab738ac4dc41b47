import { mkdir, readdir, symlink, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { shellWord } from '../../lib/command-line.js';
import { PLUGINS } from './tools.js';

const REGISTRIES = ['registry.terraform.io', 'registry.opentofu.org'];

/** Links the providers into one filesystem mirror and returns a CLI configuration that uses it. */
export async function buildProviderMirror(dir: string, preferred?: string): Promise<string> {
  const mirror = join(dir, 'providers');
  const first = preferred ? await packagesIn(preferred) : [];
  const rest = (await packagesIn(PLUGINS)).filter(
    ({ type }) => !first.some((found) => found.type === type),
  );
  for (const { folder, type, release } of [...first, ...rest]) {
    // conda-forge files every provider under hashicorp.
    const namespace = type === 'github' ? 'integrations' : 'hashicorp';
    for (const registry of REGISTRIES) {
      const target = join(mirror, registry, namespace, type, release);
      await mkdir(dirname(target), { recursive: true });
      await (process.env.LAB_PROVIDER_LAUNCHERS === '1' ? addLauncher : symlink)(folder, target);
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
 * A package that holds only a script, which starts the real provider. Every Terraform command
 * hashes each package first, and for the real ones that takes seconds.
 */
async function addLauncher(folder: string, target: string): Promise<void> {
  const program = (await readdir(folder)).find((name) => name.startsWith('terraform-provider-'))!;
  const script = `#!/bin/sh\nexec ${shellWord(join(folder, program))} "$@"\n`;
  await mkdir(target);
  await writeFile(join(target, program), script, { mode: 0o755 });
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
      release: join(...parts.slice(2)),
    }));
}
