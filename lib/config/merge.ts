/** Which layer wins. */
import type { Problem } from '../base/errors.js';
import { invalid, type CheckedLayer, type Layer } from './layer.js';
import type { SettingPath, Settings } from './schema.js';

/** Lays `upper` over `lower`, keeping the problems of both and adding their conflicts. */
export function overlay(lower: CheckedLayer, upper: CheckedLayer): CheckedLayer {
  const overruled: string[] = overruledBy(upper.settings, lower.settings);
  const surviving = <T extends object>(values: T): Partial<T> =>
    Object.fromEntries(
      Object.entries(values).filter(([path]) => !overruled.includes(path)),
    ) as Partial<T>;
  return {
    settings: { ...surviving(lower.settings), ...upper.settings },
    origins: { ...surviving(lower.origins), ...upper.origins },
    problems: [...lower.problems, ...upper.problems, ...conflicts(lower, upper)],
  };
}

/** Settings that lose to a different key, because the two answer the same question. */
function overruledBy(upper: Settings, lower: Settings): SettingPath[] {
  const overruled: SettingPath[] = [];
  if ('cluster.kubeContext' in upper && lower['cluster.create'] === true) {
    overruled.push('cluster.create');
  }
  if (upper['cluster.create'] === true || 'cluster.name' in upper) {
    overruled.push('cluster.kubeContext');
  }
  if ('cluster.autoscale' in upper) overruled.push('cluster.nodeCount');
  return overruled;
}

function conflicts(lower: Layer, upper: Layer): Problem[] {
  const problems: Problem[] = [];
  const { 'cluster.create': create, 'cluster.kubeContext': context } = upper.origins;
  if (create && context && upper.settings['cluster.create'] === true) {
    problems.push(
      invalid(
        `${create} asks for a new cluster, but ${context} names an existing one.`,
        'Keep one of them.',
      ),
    );
  }

  // Letting the count win would quietly turn autoscaling off.
  const count = upper.origins['cluster.nodeCount'];
  const autoscale = lower.origins['cluster.autoscale'];
  if (count && autoscale && !('cluster.autoscale' in upper.settings)) {
    problems.push(
      invalid(
        `${count} fixes the number of nodes, but ${autoscale} leaves it to Azure.`,
        'Change the limits of cluster.autoscale, or remove it.',
      ),
    );
  }
  return problems;
}
