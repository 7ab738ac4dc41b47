/** A layer is what one source says: the flags, the file, the environment or an amendment. A higher layer wins. */
import { isDeepStrictEqual } from 'node:util';
import type { Problem } from '../base/errors.js';
import { FREE_MAPS, SETTING_SCHEMAS, type SettingPath, type Settings } from './schema.js';
import { hideTokens, holdsCredential, USE_THE_ENVIRONMENT } from './secrets.js';
import { beyondSynthesis } from './synthesis-limits.js';
import { isBlank } from './values.js';

/** One setting as it was typed. */
export interface Entry {
  readonly path: SettingPath;
  readonly value: unknown;
  /** Where the setting, or a part of it, was typed: a flag, a variable, or file, line and key. */
  readonly origin: (within?: readonly PropertyKey[]) => string;
}

export interface Source {
  readonly entries: readonly Entry[];
  readonly problems?: readonly Problem[];
  readonly warnings?: readonly string[];
}

export interface Layer {
  /** Only the valid settings, normalised. */
  readonly settings: Settings;
  readonly origins: Partial<Record<SettingPath, string>>;
}

export interface CheckedLayer extends Layer {
  readonly problems: readonly Problem[];
}

export function invalid(message: string, remedy: string): Problem {
  return { code: 'CONFIG_INVALID', message: hideTokens(message), remedy };
}

/** Judges each entry alone, so that one mistake hides no other. */
export function checkLayer(source: Source): CheckedLayer {
  const settings: Settings = {};
  const origins: Layer['origins'] = {};
  const problems = [...(source.problems ?? [])];
  for (const entry of source.entries.filter(({ value }) => !isBlank(value))) {
    const { path } = entry;
    const checked = checkEntry(entry);
    if ('problems' in checked) {
      problems.push(...checked.problems);
    } else if (path in settings && !isDeepStrictEqual(settings[path], checked.value)) {
      const both = `${origins[path] ?? path} and ${entry.origin()}`;
      problems.push(invalid(`${both} contradict each other.`, 'Keep one of them.'));
    } else {
      settings[path] = checked.value;
      origins[path] = entry.origin();
    }
  }
  return { settings, origins, problems };
}

/** What is wrong with a prompt's answer. An empty answer is fine, and leaves the setting unset. */
export function settingProblem(path: SettingPath, text: string): string | undefined {
  if (isBlank(text)) return undefined;
  const checked = checkValue(path, text);
  return 'faults' in checked ? checked.faults.map(({ message }) => message).join(' ') : undefined;
}

interface Fault {
  readonly path: readonly PropertyKey[];
  readonly message: string;
  readonly remedy?: string;
}

const MAX_FAULTS_A_SETTING = 20;

function checkEntry(entry: Entry): { value: unknown } | { problems: Problem[] } {
  const checked = checkValue(entry.path, entry.value);
  if ('value' in checked) return checked;
  const problems = checked.faults.map(({ path, message, remedy }) =>
    invalid(
      `${entry.origin(path)}: ${message}`,
      remedy ?? `Correct it and run again. See ${entry.path} in docs/configuration.md.`,
    ),
  );
  return { problems };
}

function checkValue(path: SettingPath, value: unknown): { value: unknown } | { faults: Fault[] } {
  const limit = beyondSynthesis(value);
  if (limit) return { faults: [limit] };
  const result = SETTING_SCHEMAS[path].safeParse(value);
  // Judged after normalising, which drops the credential from a pasted clone address.
  const isSecret = holdsCredential(result.success ? result.data : value);
  if (result.success && !isSecret) return { value: result.data };
  // Messages about the two free-form maps name keys and never values, so they leak no secret.
  const namesKeysOnly = FREE_MAPS.includes(path);
  if (result.success || (isSecret && !namesKeysOnly)) {
    const message = 'This holds a token or password, which does not belong in the configuration.';
    return { faults: [{ path: [], message, remedy: USE_THE_ENVIRONMENT }] };
  }
  return { faults: result.error.issues.slice(0, MAX_FAULTS_A_SETTING) };
}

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
