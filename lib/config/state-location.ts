import path from 'node:path';
import type { StateOptions } from '../../constructs/index.js';
import { type WorkingFiles, workingFiles } from './working-files.js';
import { kubeconfigPaths } from './kubeconfig.js';
import type { Config, LoadedConfig } from './load.js';

/** The setting that tells one state from another in the same store. */
const STATE_KEYS: Readonly<Record<string, string>> = {
  azurerm: 'key',
  s3: 'key',
  gcs: 'prefix',
  kubernetes: 'secret_suffix',
  pg: 'schema_name',
};

/** Local state lies beside the configuration. Elsewhere its key defaults to the installation's name. */
export function stateOf({ config, folder }: LoadedConfig): StateOptions {
  const { backend, config: settings } = config.state;
  if (backend === 'local') {
    const file =
      typeof settings.path === 'string'
        ? settings.path
        : workingFiles(folder, config.name).localState;
    return { backend, config: { ...settings, path: path.resolve(folder, file) } };
  }
  const key = STATE_KEYS[backend];
  const name = key === 'key' ? `${config.name}.tfstate` : config.name;
  return { backend, config: key ? { [key]: name, ...settings } : settings };
}

/** Beside the installation's state, or local where the backend has no key to derive one from. */
function stateBeside(loaded: LoadedConfig, suffix: string, files: WorkingFiles): StateOptions {
  const { backend, config = {} } = stateOf(loaded);
  const key = STATE_KEYS[backend];
  if (key === undefined) return { backend: 'local', config: { path: files.localState } };
  const derived = String(config[key]).replace(/(\.tfstate)?$/, `-${suffix}$1`);
  return { backend, config: { ...config, [key]: derived } };
}

// The kubernetes backend refuses a suffix that ends in a hyphen and digits, as a name may.
export function ephemeralStateOf(loaded: LoadedConfig, name: string): StateOptions {
  return stateBeside(loaded, `ephemeral${name}`, ephemeralFiles(loaded, name));
}

export function memberStateOf(loaded: LoadedConfig, name: string): StateOptions {
  return stateBeside(loaded, `${name}-member`, memberFiles(loaded, name));
}

export function ephemeralFiles({ folder, config }: LoadedConfig, name: string): WorkingFiles {
  return workingFiles(folder, config.name, 'ephemeral', name);
}

export function memberFiles({ folder, config }: LoadedConfig, name: string): WorkingFiles {
  return workingFiles(folder, config.name, 'members', name);
}

/**
 * Tells the kubernetes backend how this machine reaches its cluster. Terraform does not get the
 * `KUBE_*` variables from the runner, because they would redirect the providers too.
 */
export function withAccess(
  state: StateOptions,
  cluster: Config['cluster'],
  env: NodeJS.ProcessEnv,
): StateOptions {
  const { backend, config = {} } = state;
  if (backend !== 'kubernetes') return state;
  const namespace = env.KUBE_NAMESPACE;
  if (['config_path', 'config_paths', 'host', 'in_cluster_config'].some((key) => key in config))
    return { backend, config: { namespace, ...config } };
  const named = env.KUBE_CONFIG_PATHS ?? env.KUBE_CONFIG_PATH;
  const access = {
    config_paths: kubeconfigPaths({ ...env, KUBECONFIG: named ?? env.KUBECONFIG }),
    config_context: env.KUBE_CTX ?? (named ? undefined : cluster.kubeContext),
  };
  return { backend, config: { namespace, ...access, ...config } };
}

export function describeState({ backend, config = {} }: StateOptions): string {
  if (backend === 'local') return String(config.path);
  const place = [
    'storage_account_name',
    'container_name',
    'bucket',
    'namespace',
    STATE_KEYS[backend] ?? '',
  ]
    .map((key) => config[key])
    .filter((value) => typeof value === 'string');
  return `the ${backend} backend${place.length > 0 ? ` (${place.join('/')})` : ''}`;
}
