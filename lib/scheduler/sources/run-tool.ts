import { execFile } from 'node:child_process';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import type { Build } from '../model/read/kustomize.js';
import { LIMITS } from '../model/read/snapshot.js';

const TIME_LIMIT_SECONDS = 30;

export interface ToolRun {
  readonly program: string;
  readonly files: Iterable<readonly [string, string | Buffer]>;
  /** Its arguments and whole environment, given the folder that holds the files. */
  readonly invocation: (root: string) => { args: string[]; env: NodeJS.ProcessEnv };
  /** Captures a failure that is about the files. After any other, the result is undefined. */
  readonly fault: RegExp;
  readonly signal?: AbortSignal;
}

/** Runs a program that prints manifests, on a temporary folder that holds only `files`. */
export async function runTool(run: ToolRun): Promise<Build | undefined> {
  const { program, signal } = run;
  const root = realpathSync(mkdtempSync(path.join(tmpdir(), `kalypso-${program}-`)));
  const { args, env } = run.invocation(root);
  const limits = { timeout: TIME_LIMIT_SECONDS * 1000, maxBuffer: LIMITS.keptBytes };
  try {
    for (const [file, content] of run.files) {
      mkdirSync(path.dirname(path.join(root, file)), { recursive: true });
      writeFileSync(path.join(root, file), content);
    }
    return await new Promise((resolve, reject) => {
      execFile(program, args, { env, signal, ...limits }, (failure, yaml, said) => {
        const fault = run.fault.exec(said.trim())?.[1];
        if (!failure) resolve({ yaml });
        else if (signal?.aborted) reject(signal.reason as Error);
        else if (fault) resolve({ fault: fault.replaceAll(root, '.').replace(/\s+/g, ' ').trim() });
        else if (failure.killed || failure.code === 'ERR_CHILD_PROCESS_STDIO_MAXBUFFER')
          resolve({ limit: `${TIME_LIMIT_SECONDS} s or ${LIMITS.keptBytes / 2 ** 20} MiB` });
        else resolve(undefined);
      });
    });
  } finally {
    rmSync(root, { recursive: true });
  }
}
