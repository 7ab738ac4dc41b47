import { groupBy } from '../../../base/collections.js';
import type { Labels, LabelSelector } from '../read/schemas.js';

export interface Selectable {
  readonly name: string;
  readonly labels: Labels;
}

export interface Requirement {
  readonly key: string;
  readonly operator: 'In' | 'NotIn' | 'Exists' | 'DoesNotExist';
  readonly values: readonly string[];
}

export function requirementsOf({ matchLabels, matchExpressions }: LabelSelector): Requirement[] {
  return [
    ...Object.entries(matchLabels ?? {}).map(([key, value]): Requirement => ({
      key,
      operator: 'In',
      values: [value],
    })),
    ...(matchExpressions ?? []).map(({ key, operator, values }) => ({
      key,
      operator,
      values: values?.toSorted() ?? [],
    })),
  ];
}

export function labelPairs({ labels }: Selectable): string[] {
  return Object.entries(labels).map(([key, value]) => `${key}=${value}`);
}

/** Indexes `items` by label, so that a narrow selector does not visit them all. */
export function selectorOver<T extends Selectable>(
  items: readonly T[],
): (requirements: readonly Requirement[]) => T[] {
  const byPair = groupBy(items, labelPairs);
  return (requirements) => {
    let fewest: readonly (readonly T[])[] = [items];
    for (const { key, operator, values } of requirements) {
      if (operator !== 'In') continue;
      const lists = [...new Set(values)].map((value) => byPair.get(`${key}=${value}`) ?? []);
      if (total(lists) < total(fewest)) fewest = lists;
    }
    return fewest.flat().filter((item) => requirements.every((one) => meets(item.labels, one)));
  };
}

function total(lists: readonly (readonly unknown[])[]): number {
  return lists.reduce((sum, list) => sum + list.length, 0);
}

export function labelOf(labels: Labels, key: string): string | undefined {
  return Object.hasOwn(labels, key) ? labels[key] : undefined;
}

/** As `kubectl --selector` spells it. */
export function describeRequirement({ key, operator, values }: Requirement): string {
  if (values.length === 0) return operator === 'Exists' ? key : `!${key}`;
  if (values.length === 1) return `${key}${operator === 'In' ? '=' : '!='}${values.join()}`;
  return `${key} ${operator.toLowerCase()} (${values.join(', ')})`;
}

export function meets(labels: Labels, { key, operator, values }: Requirement): boolean {
  const value = labelOf(labels, key);
  const isListed = value !== undefined && values.includes(value);
  switch (operator) {
    case 'In':
      return isListed;
    case 'NotIn':
      return !isListed;
    case 'Exists':
      return value !== undefined;
    case 'DoesNotExist':
      return value === undefined;
  }
}
