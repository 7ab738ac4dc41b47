import {
  FUNCTIONS,
  parseTemplate,
  type Template as Parsed,
  TemplateError,
} from '../../../go-template/index.js';
import { nearest } from '../../../base/nearest.js';
import { asWarning, error, type Finding, type Place, warning } from '../finding.js';
import { type Manifest, validOfKind } from '../read/manifest.js';
import { VARIABLES } from '../schedule/render.js';
import {
  callFault,
  manifestsOf,
  placeIn,
  type Template,
  TEMPLATE_FIELDS,
  templateMissing,
} from '../schedule/templates.js';

/** Only for a template that has parsed, in which every action, string and comment is closed. */
const LITERAL = /\/\*.*?\*\/|"(?:\\.|[^"\\])*"|`[^`]*`|'(?:\\.|[^'\\])*'/gs;
const ACTION = new RegExp(`\\{\\{-?((?:${LITERAL.source}|.)*?)\\}\\}`, 'gs');
const FIELD_OF_DOT = /(?<![\w)])\.([A-Za-z]\w*)/g;
const REMOVED_VARIABLES = ['Repo', 'Branch', 'Path'];

/** Faults of a Template by itself. None stops the scheduler until a ClusterType uses it. */
export function* checkTemplates(manifests: readonly Manifest[]): Generator<Finding> {
  for (const template of validOfKind(manifests, 'Template')) {
    const { spec, title, placeOf } = template;
    yield* unknownVariables(template).map(asWarning);
    for (const [index, manifest] of manifestsOf(template).entries()) {
      if ('rule' in manifest) yield manifest;
      else yield* callsIn(manifest, title, (line) => placeIn(template, index, line));
    }
    for (const [index, text] of spec.manifests.slice(0, -1).entries()) {
      if (text === '' || text.endsWith('\n')) continue;
      yield warning(
        'template-newline',
        placeOf('spec', 'manifests', index),
        `A manifest of ${title} ends without a newline, so the next is glued to it.`,
        'Write it as a | block.',
      );
    }
  }
}

export function* checkTemplateUse(
  manifests: readonly Manifest[],
  complete: boolean,
): Generator<Finding> {
  const defined = new Set(manifests.filter((item) => item.kind === 'Template').map((t) => t.name));
  const used = new Set<string>();
  for (const clusterType of validOfKind(manifests, 'ClusterType')) {
    for (const field of TEMPLATE_FIELDS) {
      used.add(clusterType.spec[field]);
      if (complete && !defined.has(clusterType.spec[field]))
        yield templateMissing(clusterType, field);
    }
  }
  for (const template of validOfKind(manifests, 'Template')) {
    if (used.has(template.name)) yield* unknownVariables(template);
  }
}

/** For text that may hold actions. It need not parse alone, since it becomes part of an output. */
export function checkCalls(
  text: string,
  subject: string,
  placeAt: (line: number) => Place,
): Finding[] {
  try {
    return text.includes('{{') ? callsIn(parseTemplate(text), subject, placeAt) : [];
  } catch (cause) {
    if (cause instanceof TemplateError) return [];
    throw cause;
  }
}

function callsIn({ calls }: Parsed, subject: string, placeAt: (line: number) => Place): Finding[] {
  const sorts = calls.some(({ name }) => name === 'sortAlpha');
  return calls.flatMap(({ name, line }) => {
    if (sorts || FUNCTIONS.get(name) !== 'unordered')
      return callFault(name, subject, placeAt(line)) ?? [];
    const message = `${subject} calls ${name}, which the scheduler answers in a new order each time.`;
    return warning(
      'template-unordered',
      placeAt(line),
      message,
      'Pass the result through sortAlpha.',
    );
  });
}

function unknownVariables(template: Template): Finding[] {
  return manifestsOf(template).flatMap((manifest, index) => {
    const found = 'rule' in manifest ? undefined : firstUnknownVariable(manifest.text);
    if (!found) return [];
    const { name, line } = found;
    const isRemoved = REMOVED_VARIABLES.includes(name);
    return error(
      'template-variable',
      placeIn(template, index, line),
      `${template.title} uses .${name}, which the scheduler ${isRemoved ? 'no longer has' : 'does not have'}, so it cannot be rendered.`,
      isRemoved
        ? `Write .Manifests.${name.toLowerCase()}.`
        : `The nearest variable is .${nearest(name, VARIABLES) ?? ''}.`,
    );
  });
}

function firstUnknownVariable(text: string): { name: string; line: number } | undefined {
  // For each open block, whether it or one around it makes the dot something else.
  const rebinds: boolean[] = [];
  for (const { 1: action = '', index } of text.matchAll(ACTION)) {
    const code = action.replace(LITERAL, '').trim();
    const isRebound = rebinds.at(-1) === true;
    for (const [, name = ''] of isRebound ? [] : code.matchAll(FIELD_OF_DOT)) {
      if (!VARIABLES.includes(name)) return { name, line: text.slice(0, index).split('\n').length };
    }
    if (/^end\b/.test(code)) rebinds.pop();
    else if (/^if\b/.test(code)) rebinds.push(isRebound);
    else if (/^(range|with|define|block)\b/.test(code)) rebinds.push(true);
  }
  return undefined;
}
