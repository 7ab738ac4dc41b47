/** Calls the runner's function for a command line, such as `env add qa --after dev --yes`. */
import type { Host } from '../../../lib/runner.js';

const FUNCTIONS: Record<string, string> = {
  'env add': 'addEnvironment',
  'env remove': 'removeEnvironment',
  'env list': 'listEnvironments',
  'member add': 'addMember',
  'member remove': 'removeMember',
  'member list': 'listMembers',
  'workload list': 'listWorkloads',
  'workload add': 'addWorkload',
  'workload release': 'releaseWorkload',
  'workload rollback': 'rollbackWorkload',
  'workload remove': 'removeWorkload',
  export: 'exportTerraform',
};

const camelCase = (flag: string): string =>
  flag.replace(/-(\w)/g, (_, letter: string) => letter.toUpperCase());

/** The arguments come before the flags, and no value holds a space. */
export async function callRunner(line: string, host: Host): Promise<object> {
  const [start = '', ...flags] = line.split(' --');
  const words = start.split(' ');
  const command = words.splice(0, /^(env|member|workload) /.test(start) ? 2 : 1).join(' ');
  const options = flags.map((flag) => {
    const [name = '', value = !flag.startsWith('no-')] = flag.split(' ');
    return [camelCase(name.replace(/^no-/, '')), value];
  });
  const runner: any = await import('../../../lib/runner.js');
  return runner[FUNCTIONS[command] ?? command](...words, Object.fromEntries(options), host);
}
