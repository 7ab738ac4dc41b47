/** Applies the defaults to the given settings, and checks the rules that span several settings. */
import { DEFAULTS } from '../../constructs/defaults.js';
import { isRepositoryAddress } from '../../constructs/github/repository-address.js';
import { nodeResourceGroupProblem } from '../../constructs/names.js';
import type { Problem } from '../base/errors.js';
import { invalid, type Layer } from './layer.js';
import {
  configSchema,
  derivedDefaults,
  SECTIONS,
  type Config,
  type SettingPath,
  type Settings,
} from './schema.js';

/** `given` holds valid settings only, so this cannot fail. */
export function resolveConfig(given: Settings): Config {
  const installation = (given.name as string | undefined) ?? DEFAULTS.name;
  const nested: Record<string, unknown> = Object.fromEntries(
    Object.keys(SECTIONS).map((section) => [section, {}]),
  );
  for (const [path, value] of Object.entries({ ...derivedDefaults(installation), ...given })) {
    const [key = path, child] = path.split('.');
    nested[key] = child ? { ...(nested[key] as object), [child]: value } : value;
  }
  return configSchema.parse(nested);
}

export function valueAt(config: Config, path: SettingPath): unknown {
  return path
    .split('.')
    .reduce<unknown>((parent, key) => (parent as Record<string, unknown>)[key], config);
}

export function combinationProblems(config: Config, origins: Layer['origins']): Problem[] {
  const { cluster, repositories, environments, scheduler } = config;
  const both = (first: SettingPath, second: SettingPath): string =>
    [first, second].map((path) => origins[path] ?? `the default ${path}`).join(' and ');
  const problems: Problem[] = [];

  const tooLong = nodeResourceGroupProblem(cluster.resourceGroup, cluster.name, cluster.location);
  if (cluster.create && tooLong) {
    const message = `${both('cluster.name', 'cluster.resourceGroup')}: ${tooLong}`;
    problems.push(invalid(message, 'Choose shorter names.'));
  }
  if (identity(repositories.controlPlane, config) === identity(repositories.gitops, config)) {
    problems.push(
      invalid(
        `${both('repositories.controlPlane', 'repositories.gitops')} are the same repository, ` +
          `${repositories.gitops}.`,
        'Use two: each needs its own branch for every environment.',
      ),
    );
  }
  if (environments.some(({ name }) => name === scheduler.namespace)) {
    problems.push(
      invalid(
        `${both('environments', 'scheduler.namespace')} both claim the namespace ` +
          `${scheduler.namespace}.`,
        'Rename one of them.',
      ),
    );
  }
  return problems;
}

function identity(repository: string, { github }: Config): string {
  const owner = github.org ?? github.user ?? '';
  return (isRepositoryAddress(repository) ? repository : `${owner}/${repository}`).toLowerCase();
}
