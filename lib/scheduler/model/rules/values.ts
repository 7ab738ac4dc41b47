/** Configuration values that do not arrive as they were written. */
import { TemplateError, toYaml, type Value } from '../../../go-template/index.js';
import { type Finding, warning } from '../finding.js';
import { configMapsIn, type Manifest } from '../read/manifest.js';
import { isCollection, parseValue } from '../schedule/config-value.js';
import {
  isAppConfiguration,
  isPlatformConfig,
  type Setting,
  settingsIn,
} from '../schedule/config.js';
import { checkCalls } from './templates.js';

const MAX_SHOWN = 120;

export function* checkValues(manifests: readonly Manifest[]): Generator<Finding> {
  const read = configMapsIn(manifests).filter(
    (one) => isPlatformConfig(one) || isAppConfiguration(one),
  );
  for (const setting of read.flatMap(settingsIn)) {
    const { field, text, configMap } = setting;
    // The scheduler renders its output again, so a value can hold a template.
    yield* checkCalls(text, `${field} of ${configMap.title}`, (line) =>
      configMap.placeInText(line, 'data', field),
    );
    const value = parsed(text);
    if (isCollection(value) && !isMeantAsYaml(text, toYaml(value)))
      yield rewritten(setting, toYaml(value));
  }
}

/** A value beyond a limit is reported where it is used. */
function parsed(text: string): Value {
  try {
    return parseValue(text);
  } catch (cause) {
    if (cause instanceof TemplateError) return text;
    throw cause;
  }
}

/** Lines of YAML are meant to be parsed and merged, which does no harm while every word survives. */
function isMeantAsYaml(text: string, output: string): boolean {
  const wordsIn = (yaml: string): string[] => yaml.match(/[\w.]+/g) ?? [];
  const kept = new Set(wordsIn(output));
  const uncommented = text.replace(/(^|\s)#.*|(^|\s)[&*]\S+/gm, '');
  return (
    text.includes('\n') &&
    !/^\s*[[{]/.test(text) &&
    wordsIn(uncommented).every((word) => kept.has(word))
  );
}

function rewritten({ field, text, configMap }: Setting, output: string): Finding {
  const shown = output.length > MAX_SHOWN ? `${output.slice(0, MAX_SHOWN)}...` : output;
  const isShort = text.length <= MAX_SHOWN && !text.includes('\n');
  const quoting = isShort
    ? `write ${field}: ${JSON.stringify(`'${text}'`)}`
    : 'put a single quote before its first and after its last character';
  return warning(
    'value-rewritten',
    configMap.placeOf('data', field),
    `The scheduler parses ${field} of ${configMap.title} as YAML, so it arrives as a list or map: ${JSON.stringify(shown)}.`,
    `To keep it as text, ${quoting}. If a list or map is meant, write it as YAML in a | block, with quotes around text.`,
  );
}
