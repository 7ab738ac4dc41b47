import path from 'node:path';
import type { Kustomize } from '../model/read/kustomize.js';
import { runTool } from './run-tool.js';

/** kubectl reports a failure in one of two forms. Anything else is not about the files. */
const KUBECTL_ERROR = /(?:(?:^|\n)error: |"command failed" err=[<"])(.*?)(?:\n >)?$/s;

/** The Kustomize inside kubectl. It gets no credentials, and a folder that holds only `files`. */
export function kubectlKustomize(
  { PATH, HOME }: NodeJS.ProcessEnv,
  signal?: AbortSignal,
): Kustomize {
  return (files, folder) =>
    runTool({
      program: 'kubectl',
      files,
      invocation: (root) => ({
        args: ['kustomize', '--load-restrictor=LoadRestrictionsNone', path.join(root, folder)],
        env: { PATH, HOME },
      }),
      fault: KUBECTL_ERROR,
      signal,
    });
}
