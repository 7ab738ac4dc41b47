import { homedir } from 'node:os';
import path from 'node:path';

/** The kubeconfig files that kubectl would read. */
export function kubeconfigPaths(env: NodeJS.ProcessEnv): string[] {
  const listed = (env.KUBECONFIG ?? '').split(path.delimiter).filter(Boolean);
  return listed.length > 0
    ? listed.map((file) => path.resolve(file))
    : [path.join(env.HOME ?? homedir(), '.kube', 'config')];
}
