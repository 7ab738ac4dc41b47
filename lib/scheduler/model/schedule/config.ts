/** Which configuration reaches a target on a cluster type, as in the scheduler's Assignment controller. */
import {
  compareStrings,
  deepCopy,
  dict,
  type GoMap,
  TemplateError,
  type Value,
} from '../../../go-template/index.js';
import { groupBy, remembered } from '../../../base/collections.js';
import { error, type Finding } from '../finding.js';
import { type ConfigMap, configMapsIn, type Manifest } from '../read/manifest.js';
import type { Labels } from '../read/schemas.js';
import { describePair, type Pair } from './assignments.js';
import { mergeValues, parseValue, UncomparableNames } from './config-value.js';
import { overLimit } from './limits.js';
import { labelOf, labelPairs } from './selectors.js';
import { OWNER_LABEL, OWNER_NAMESPACE_LABEL } from './targets.js';

export const CONFIG_LABEL = 'platform-config';
const IGNORED_LABELS = [CONFIG_LABEL, OWNER_LABEL, OWNER_NAMESPACE_LABEL];

/** One entry of a ConfigMap. */
export interface Setting {
  /** The key that templates see. */
  readonly key: string;
  /** The key as it is written. */
  readonly field: string;
  readonly text: string;
  readonly configMap: ConfigMap;
}

/** Azure App Configuration writes such ConfigMaps, with labels folded into their keys. */
export function isAppConfiguration({ name }: Manifest): boolean {
  return name.startsWith('azure-app-config');
}

export function isPlatformConfig({ labels }: Manifest): boolean {
  return labels[CONFIG_LABEL] === 'true';
}

/** The labels that narrow who gets a ConfigMap or ConfigSchema. */
export function conditionsOf(labels: Labels): [string, string][] {
  return Object.entries(labels).filter(([key]) => !IGNORED_LABELS.includes(key));
}

export function holds(key: string, value: string, { target, clusterType }: Pair): boolean {
  if (key === 'cluster-type') return value === clusterType.name;
  if (key === 'deployment-target') return value === target.name;
  if (key === 'workload') return value === target.workload;
  return [clusterType, target].some(({ labels }) => (labelOf(labels, key) ?? '') === value);
}

/** Finds the items whose labels hold for a pair, in order, without visiting them all. */
export function matcherOver<T extends { readonly labels: Labels }>(
  items: readonly T[],
): (pair: Pair) => T[] {
  const all = items.map((item, order) => ({ item, order, conditions: conditionsOf(item.labels) }));
  const byCondition = groupBy(all, ({ conditions }) => [
    conditions.find(([, value]) => value)?.join('=') ?? '',
  ]);
  return (pair) => {
    const { target, clusterType } = pair;
    const named = [`cluster-type=${clusterType.name}`, `deployment-target=${target.name}`];
    return [...new Set(['', ...named, ...labelPairs(target), ...labelPairs(clusterType)])]
      .flatMap((offered) => byCondition.get(offered) ?? [])
      .filter(({ conditions }) => conditions.every(([key, value]) => holds(key, value, pair)))
      .sort((a, b) => a.order - b.order)
      .map(({ item }) => item);
  };
}

export class Configuration {
  readonly #match: (pair: Pair) => { readonly settings: readonly Setting[] }[];
  readonly #parsed = new Map<string, Value>();

  constructor(objects: readonly Manifest[]) {
    const configMaps = configMapsIn(objects).sort((a, b) => compareStrings(a.name, b.name));
    const labelled = configMaps
      .filter(isPlatformConfig)
      .map((configMap) => ({ labels: configMap.labels, settings: settingsIn(configMap) }));
    const keyed = configMaps
      .filter(isAppConfiguration)
      .flatMap((configMap) => settingsIn(configMap).sort((a, b) => a.key.length - b.key.length))
      .map(unfoldKey);
    this.#match = matcherOver([...labelled, ...keyed]);
  }

  /** In the order in which they are merged. */
  settingsFor(pair: Pair): Setting[] {
    return this.#match(pair).flatMap(({ settings }) => settings);
  }

  /** A new map at each call, since templates can change it. */
  valuesFor(pair: Pair): GoMap | Finding {
    const values = dict();
    for (const setting of this.settingsFor(pair)) {
      const { key, text } = setting;
      try {
        const added = deepCopy(remembered(this.#parsed, text, () => parseValue(text)));
        values.entries.set(key, mergeValues(values.entries.get(key), added));
      } catch (cause) {
        return explain(cause, setting, pair);
      }
    }
    return values;
  }
}

export function settingsIn(configMap: ConfigMap): Setting[] {
  return Object.entries(configMap.spec).map(([key, text]) => ({
    key,
    field: key,
    text,
    configMap,
  }));
}

/** `region.eu.URL` sets `URL` where `region` is `eu`. A part without a partner is dropped. */
function unfoldKey(setting: Setting): { labels: Labels; settings: Setting[] } {
  const parts = setting.field.split('.');
  const key = parts.pop() ?? '';
  const pairs = parts.flatMap((value, at) =>
    at % 2 ? [[parts[at - 1] ?? '', value] as const] : [],
  );
  return { labels: Object.fromEntries(pairs), settings: [{ ...setting, key }] };
}

function explain(cause: unknown, { field, configMap }: Setting, pair: Pair): Finding {
  const place = configMap.placeOf('data', field);
  if (cause instanceof TemplateError)
    return overLimit(
      place,
      `${field} of ${configMap.title}: ${cause.message}`,
      'Make the value smaller.',
    );
  if (!(cause instanceof UncomparableNames)) throw cause;
  return error(
    'config-merge',
    place,
    `The scheduler crashes when it merges ${field} of ${configMap.title} for ${describePair(pair)}: a list item's name is itself a list or a map.`,
    'Make each name text or a number.',
  );
}
