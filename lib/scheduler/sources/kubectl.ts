import { execFile } from 'node:child_process';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import type { Kustomize } from '../model/read/kustomize.js';
import { LIMITS } from '../model/read/snapshot.js';

const TIME_LIMIT_SECONDS = 30;
/** kubectl reports a failure in one of two forms. Anything else is not about the files. */
const KUBECTL_ERROR = /(?:(?:^|\n)error: |"command failed" err=[<"])(.*?)(?:\n >)?$/s;

/** The Kustomize inside kubectl. It gets no credentials, and a folder that holds only `files`. */
export function kubectlKustomize(
  { PATH, HOME }: NodeJS.ProcessEnv,
  signal?: AbortSignal,
): Kustomize {
  return async (files, folder) => {
    const root = realpathSync(mkdtempSync(path.join(tmpdir(), 'kalypso-kustomize-')));
    const args = ['kustomize', '--load-restrictor=LoadRestrictionsNone', path.join(root, folder)];
    const limits = { timeout: TIME_LIMIT_SECONDS * 1000, maxBuffer: LIMITS.keptBytes };
    try {
      for (const [file, content] of files) {
        mkdirSync(path.dirname(path.join(root, file)), { recursive: true });
        writeFileSync(path.join(root, file), content);
      }
      return await new Promise((resolve, reject) => {
        execFile(
          'kubectl',
          args,
          { env: { PATH, HOME }, signal, ...limits },
          (failure, yaml, said) => {
            const fault = KUBECTL_ERROR.exec(said.trim())?.[1];
            if (!failure) resolve({ yaml });
            else if (signal?.aborted) reject(signal.reason as Error);
            else if (fault)
              resolve({ fault: fault.replaceAll(root, '.').replace(/\s+/g, ' ').trim() });
            else if (failure.killed || failure.code === 'ERR_CHILD_PROCESS_STDIO_MAXBUFFER')
              resolve({ limit: `${TIME_LIMIT_SECONDS} s or ${LIMITS.keptBytes / 2 ** 20} MiB` });
            else resolve(undefined);
          },
        );
      });
    } finally {
      rmSync(root, { recursive: true });
    }
  };
}
