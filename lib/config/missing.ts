import type { Problem } from '../base/errors.js';
import type { LoadedConfig } from './load.js';

/** The missing settings that have no default, because a guess would cost money or touch the wrong thing. */
export function missingSettings(loaded: LoadedConfig): Problem[] {
  return [...missingCluster(loaded), ...missingRepositories(loaded)];
}

function missingCluster({ config, given }: LoadedConfig): Problem[] {
  if (config.cluster.create || config.cluster.kubeContext) return [];
  const hasName = 'cluster.name' in given;
  const hasGroup = 'cluster.resourceGroup' in given;
  if (hasName && hasGroup) return [];

  const create = '--create-cluster (cluster.create: true)';
  const name = '--cluster-name (cluster.name)';
  const group = '--resource-group (cluster.resourceGroup)';
  if (hasName) {
    const message = `The resource group of the cluster ${config.cluster.name} is not given.`;
    return [missing(message, `Add ${group}, or ${create} for a new cluster.`)];
  }
  return [
    missing(
      'No cluster is chosen.',
      `Add ${create} for a new one, ${hasGroup ? name : `${name} and ${group}`} for an ` +
        'existing AKS cluster, or --kube-context (cluster.kubeContext) for any other.',
    ),
  ];
}

function missingRepositories({ config, given }: LoadedConfig): Problem[] {
  const { create, visibility } = config.repositories;
  if (create && visibility === 'internal' && !config.github.org) {
    const message = 'Only an organization can have internal repositories, and none is given.';
    return [missing(message, 'Add --org (github.org), or change repositories.visibility.')];
  }
  if (create) return [];
  const choices = [
    { title: 'control-plane', flag: '--control-plane-repo', path: 'repositories.controlPlane' },
    { title: 'GitOps', flag: '--gitops-repo', path: 'repositories.gitops' },
  ];
  return choices
    .filter(({ path }) => !(path in given))
    .map(({ title, flag, path }) =>
      missing(
        `No ${title} repository is chosen.`,
        `Add --create-repos (repositories.create: true) for a new one, or ${flag} (${path}) ` +
          'for an existing one.',
      ),
    );
}

function missing(message: string, remedy: string): Problem {
  return { code: 'CONFIG_MISSING', message, remedy };
}
