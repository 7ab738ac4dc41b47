import { randomUUID } from 'node:crypto';
import { chmodSync, mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';

export interface WorkingFiles {
  readonly root: string;
  /** Where the runner synthesizes the stack and runs Terraform. */
  readonly stack: string;
  readonly localState: string;
  readonly runRecord: string;
  /** The state as it was before a failed run overwrote or deleted something, for its rollback. */
  readonly stateBeforeRun: string;
  /** The `state` settings of the last run, by which a change of backend is noticed. */
  readonly lastBackend: string;
  /** `.kalypso/` itself. */
  readonly home: string;
}

/** `.kalypso/<name>/` beside the configuration file, or the folder `below` it of another stack. */
export function workingFiles(folder: string, name: string, ...below: string[]): WorkingFiles {
  const home = path.join(folder, '.kalypso');
  const root = path.join(home, name, ...below);
  return {
    home,
    root,
    stack: path.join(root, 'stack'),
    localState: path.join(root, 'terraform.tfstate'),
    runRecord: path.join(root, 'last-run.json'),
    stateBeforeRun: path.join(root, 'before-last-run.tfstate'),
    lastBackend: path.join(root, 'backend.json'),
  };
}

/** Makes the folder private and ignored by git, because state holds secrets. */
export function prepareWorkingFiles({ home, root, stack }: WorkingFiles): void {
  mkdirSync(stack, { recursive: true, mode: 0o700 });
  chmodSync(root, 0o700);
  writeFileSync(path.join(home, '.gitignore'), '*\n');
  for (const name of readdirSync(stack).filter(isOfKilledRun))
    rmSync(path.join(stack, name), { recursive: true, force: true });
}

/** The prefix for temporary files that hold secrets. If this process is killed, the next run deletes them. */
export function ownPrefix(): string {
  return `run-${process.pid}-${randomUUID().slice(0, 8)}-`;
}

function isOfKilledRun(name: string): boolean {
  const pid = /^run-(\d+)-/.exec(name)?.[1];
  try {
    return pid !== undefined && !process.kill(Number(pid), 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'ESRCH';
  }
}
