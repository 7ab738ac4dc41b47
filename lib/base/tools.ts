import which from 'which';

export function isInstalled(command: string, env: NodeJS.ProcessEnv): boolean {
  return which.sync(command, { nothrow: true, path: env.PATH }) !== null;
}
