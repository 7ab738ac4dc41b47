/** The settings in a YAML or JSON document. */
import { visit, type Document } from 'yaml';
import { KalypsoError, type Problem } from '../../base/errors.js';
import { invalid, type Entry, type Source } from '../layer.js';
import { nearestName } from '../nearest.js';
import { FORMAT_VERSION, FREE_MAPS, SECTIONS, SETTING_PATHS } from '../schema.js';
import { isSecretKey, USE_THE_ENVIRONMENT } from '../secrets.js';
import { isBlank, isMapping } from '../values.js';
import { unreadable, type YamlFile } from './yaml-document.js';

const MAX_UNKNOWN_KEYS = 20;
const SECTION_NAMES = Object.keys(SECTIONS);

export function readYamlSettings(file: YamlFile): Source {
  const typed = toMapping(file.document, file);
  const asTyped = toMapping(withScalarsAsText(file.document), file);
  refuseNewerVersion(asTyped.version, file);

  const entries: Entry[] = [];
  const unknownKeys: string[][] = [];
  const problems: Problem[] = [];
  const take = (keys: string[], value: unknown, typedValue: unknown): void => {
    const path = SETTING_PATHS.find((known) => known === keys.join('.'));
    if (!path || keys.some((key) => key.includes('.'))) {
      unknownKeys.push(keys);
      return;
    }
    entries.push({
      path,
      value: FREE_MAPS.includes(path) ? typedValue : value,
      origin: (within = []) => `${file.placeOf([...keys, ...within])}: ${keyText(path, within)}`,
    });
  };

  for (const [key, value] of Object.entries(asTyped)) {
    if (key === '$schema') continue;
    if (!SECTION_NAMES.includes(key)) {
      take([key], value, typed[key]);
    } else if (isMapping(value)) {
      const typedSection = typed[key] as Record<string, unknown>;
      for (const child of Object.keys(value)) take([key, child], value[child], typedSection[child]);
    } else if (!isBlank(value)) {
      const example = SETTING_PATHS.find((path) => path.startsWith(`${key}.`))?.split('.')[1];
      const message = `${file.placeOf([key])}: ${key}: Expected keys with values.`;
      problems.push(invalid(message, `Indent keys such as "${example ?? ''}: …" below it.`));
    }
  }
  problems.push(...unknownKeys.slice(0, MAX_UNKNOWN_KEYS).map((keys) => unknownKey(keys, file)));
  return { entries, problems };
}

/** As numbers, version 1.30 would be 1.3 and a commit id such as 1e50… would be lost. */
function withScalarsAsText(document: Document): Document {
  const copy = document.clone();
  visit(copy, {
    Scalar(_, scalar) {
      if (['number', 'boolean'].includes(typeof scalar.value)) scalar.value = scalar.source;
    },
  });
  return copy;
}

function toMapping(document: Document, file: YamlFile): Record<string, unknown> {
  let content: unknown;
  try {
    // The parser refuses aliases that multiply, and JSON those that contain themselves.
    content = JSON.parse(JSON.stringify(document.toJS() ?? {}));
  } catch {
    const message = `${file.placeOf([])}: Its aliases expand too far, or merge what is no mapping.`;
    throw new KalypsoError(unreadable(message, 'Write the values out.'));
  }
  if (isMapping(content)) return content;
  throw new KalypsoError(
    unreadable(
      `${file.placeOf([])}: Expected keys with values, such as "name: kalypso".`,
      'Correct the file. If it has KEY=value lines, give it a name that ends in .env.',
    ),
  );
}

/** A file from a newer release gets only this problem, because any other would mislead. */
function refuseNewerVersion(version: unknown, file: YamlFile): void {
  if (typeof version !== 'string' || !(Number(version) > FORMAT_VERSION)) return;
  throw new KalypsoError(
    invalid(
      `${file.placeOf(['version'])}: version: This file has format ${Number(version)}, which is ` +
        `newer than the ${FORMAT_VERSION} that this release reads.`,
      'Upgrade kalypso-bootstrap.',
    ),
  );
}

function unknownKey(keys: string[], file: YamlFile): Problem {
  const typed = keys.join('.');
  const origin = `${file.placeOf(keys)}: ${typed}`;
  if (isSecretKey(typed)) {
    return invalid(`${origin}: Credentials are never read from a file.`, USE_THE_ENVIRONMENT);
  }
  const meant = nearestName(typed, [...SETTING_PATHS, ...(keys.length > 1 ? [] : SECTION_NAMES)]);
  const [section, child] = meant.split('.');
  const isInPlace = child === undefined || (keys.length > 1 && keys[0] === section);
  return invalid(
    `${origin}: Unknown key. Did you mean ${meant}?`,
    isInPlace
      ? 'Rename or remove it.'
      : `Remove it, or write "${child}:" indented below "${section ?? ''}:".`,
  );
}

function keyText(path: string, within: readonly PropertyKey[]): string {
  const steps = within.map((key) => (typeof key === 'number' ? `[${key}]` : `.${String(key)}`));
  return path + steps.join('');
}
