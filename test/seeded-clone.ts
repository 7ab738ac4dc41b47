import { join } from 'node:path';
import { execa } from 'execa';
import { renderFile } from '../constructs/templates.js';
import { renderFolder } from './render-folder.js';
import { type Files, writeFiles } from './unit/preview/plane.js';

const IDENTITY = ['-c', 'user.name=Test', '-c', 'user.email=test@example.com'];

/** Runs git in `cwd`, without the user's settings. */
export const gitIn =
  (cwd: string) =>
  async (...args: string[]) => {
    const env = { GIT_CONFIG_GLOBAL: '/dev/null', GIT_CONFIG_NOSYSTEM: '1' };
    return (await execa('git', [...IDENTITY, ...args], { cwd, env })).stdout;
  };

/** Commits files to a branch, which is new and has no history unless it is checked out. */
export async function commit(folder: string, branch: string, files: Files): Promise<string> {
  const git = gitIn(folder);
  if ((await git('branch', '--show-current')) !== branch) await git('switch', '--orphan', branch);
  writeFiles(folder, files);
  await git('add', '--force', '.');
  await git('commit', '--message', 'Files');
  return git('rev-parse', 'HEAD');
}

/** Makes `origin`, a control plane `acme/plane` as `up` seeds it, and `gitops`, which is empty. */
export async function seedRepositories(folder: string, environments: string[]): Promise<void> {
  const origin = join(folder, 'origin');
  writeFiles(join(folder, 'gitops'), {});
  await gitIn(folder)('init', '--initial-branch=main', origin);
  const names = { controlPlane: 'acme/plane', gitops: 'acme/gitops' };
  const pin = await commit(origin, 'main', renderFolder('control-plane/main', names));
  const declarations = environments.map((environment) => [
    `.environments/${environment}.yaml`,
    renderFile('control-plane/declaration.yaml', { ...names, environment }),
  ]);
  await commit(origin, 'main', Object.fromEntries(declarations));
  await commit(origin, 'kalypso/sample', renderFolder('control-plane/sample', names));
  for (const environment of environments) {
    const values = { ...names, environment, commit: pin };
    const [seed, own] = ['seed', 'environment'].map((name) =>
      renderFolder(`control-plane/${name}`, values),
    );
    await commit(origin, environment, { ...seed, ...own });
  }
  await gitIn(origin)('switch', 'main');
}
