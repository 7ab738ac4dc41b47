import path from 'node:path';
import { fullName, repositoryUrl } from '../../../constructs/github/repository-address.js';
import { renderFile } from '../../../constructs/templates.js';
import { TERRAFORM_RANGE } from '../../../constructs/terraform/provider-ranges.js';
import type { Config, LoadedConfig } from '../../config/load.js';
import { DEFAULT_FILE } from '../../config/save-target.js';
import { repositoryOf } from '../../config/stack-props.js';
import { describeState, stateOf } from '../../config/state-location.js';
import { azArguments } from '../../services/kubernetes/reach-cluster.js';
import { shellWord } from '../../base/command-line.js';
import type { Role } from '../../../constructs/terraform/state-addresses.js';
import type { Repositories } from '../../services/github/repositories.js';
import { code, table } from '../../base/markdown.js';
import { referenceTables } from './reference.js';
import { codesLeftOut, usesAzure } from './relevance.js';

/** The manual of one installation. It names no path of this machine, so that it can be committed. */
export function renderManual(
  loaded: LoadedConfig,
  repositories: Repositories,
  program: string,
  unlinked: readonly string[] = [],
): string {
  const { config, folder, saveTo } = loaded;
  const { cluster, environments, members } = config;
  const parts = partsOf(config, repositories);
  const file = path.basename(saveTo);
  const state = stateOf(loaded);
  const place = describeState(state);
  const context = shellWord(cluster.kubeContext ?? cluster.name);
  return renderFile('manual.md', {
    ...referenceTables(codesLeftOut(config)),
    name: config.name,
    file: code(file),
    program,
    run: file === DEFAULT_FILE ? program : `${program} --config ${shellWord(file)}`,
    parts: table(['Part', 'Is', 'Origin'], parts),
    chain: chainOf(config, unlinked),
    controlPlane: fullName(repositories.controlPlane),
    gitops: fullName(repositories.gitops),
    first: environments[0]?.name ?? '',
    last: environments.findLast(({ ephemeral }) => !ephemeral)?.name ?? '',
    hasSample: when(repositoryOf(config, 'controlPlane').seed),
    hasBrought: when(parts.some(([, , origin]) => origin === 'brought')),
    hasMembers: when(members.length > 0),
    hasLocalState: when(state.backend === 'local'),
    usesAzure: when(usesAzure(config)),
    // The first workload's steps attach the member `first`, and must stay while someone follows them.
    isStarting: when(members.every(({ name }) => name === 'first')),
    kubectl: `kubectl --context ${context}`,
    memberCluster: cluster.kubeContext
      ? `--member-context ${context}`
      : `--member-cluster ${shellWord(`${cluster.resourceGroup}/${cluster.name}`)}`,
    signIn: cluster.kubeContext
      ? ''
      : `az aks get-credentials ${azArguments(cluster)}${cluster.subscriptionId ? ` --subscription ${cluster.subscriptionId}` : ''}`,
    state: state.backend === 'local' ? code(path.relative(folder, place)) : code(place),
    terraformRange: TERRAFORM_RANGE,
  });
}

/** A template's values are all text, so a condition that does not hold is the empty string. */
function when(holds: boolean | undefined): string {
  return holds ? 'yes' : '';
}

function partsOf(config: Config, repositories: Repositories): string[][] {
  const { cluster, flux, scheduler } = config;
  const origin = (created: boolean | undefined): string =>
    created === false ? 'brought' : 'created';
  const repository = (title: string, role: Role): string[] => [
    title,
    `[${code(fullName(repositories[role]))}](${repositoryUrl(repositories[role])})`,
    origin(repositoryOf(config, role).create),
  ];
  const portal = (name: string, below = ''): string => {
    const group = encodeURIComponent(cluster.resourceGroup);
    const id = `/subscriptions/${cluster.subscriptionId ?? ''}/resourceGroups/${group}${below}`;
    return cluster.subscriptionId
      ? `[${code(name)}](<https://portal.azure.com/#resource${id}>)`
      : code(name);
  };
  const release = (chart: typeof flux, namespace: string): string =>
    `${chart.install === false ? '' : `chart ${code(chart.chartVersion)} `}in ${code(namespace)}`;
  return [
    ...(cluster.kubeContext
      ? [['Cluster', `the context ${code(cluster.kubeContext)}`, 'brought']]
      : [
          [
            'Resource group',
            portal(cluster.resourceGroup),
            origin(cluster.createResourceGroup ?? cluster.create),
          ],
          [
            'AKS cluster',
            portal(
              cluster.name,
              `/providers/Microsoft.ContainerService/managedClusters/${cluster.name}`,
            ),
            origin(cluster.create),
          ],
        ]),
    repository('Control plane', 'controlPlane'),
    repository('GitOps repository', 'gitops'),
    ['Flux', release(flux, 'flux-system'), origin(flux.install)],
    ['Scheduler', release(scheduler, scheduler.namespace), origin(scheduler.install)],
  ];
}

/** Node ids carry a prefix, because `end` is both a valid name and a Mermaid keyword. */
function chainOf({ environments }: Config, unlinked: readonly string[]): string {
  const chain = environments.filter(({ ephemeral }) => !ephemeral);
  // Three tildes place two nodes side by side with no arrow.
  const arrow = (name: string): string => (unlinked.includes(name) ? '~~~' : '-->');
  return ['main[main]', ...chain.map(({ name }) => `${arrow(name)} env_${name}["${name}"]`)].join(
    ' ',
  );
}
