/** Parses the manifests of Templates, and turns the template engine's errors into findings. */
import {
  FUNCTIONS,
  parseTemplate,
  type Template as Parsed,
  TemplateError,
} from '../../../go-template/index.js';
import { nearest } from '../../../base/nearest.js';
import { error, type Finding, type Place, warning } from '../finding.js';
import type { Manifest } from '../read/manifest.js';
import type { Spec } from '../read/schemas.js';
import { overLimit } from './limits.js';

export type Template = Manifest<Spec<'Template'>>;

/** The fields of a ClusterType that name Templates, in the order in which they are rendered. */
export const TEMPLATE_FIELDS = ['reconciler', 'namespaceService', 'configType'] as const;

const parsed = new WeakMap<object, (Parsed | Finding)[]>();

export function placeIn(template: Template, index: number, line = 1): Place {
  return template.placeInText(line, 'spec', 'manifests', index);
}

/** Each manifest, parsed, or its parse error. */
export function manifestsOf(template: Template): readonly (Parsed | Finding)[] {
  const known = parsed.get(template.spec);
  if (known) return known;
  const manifests = template.spec.manifests.map((text, index) => {
    try {
      return parseTemplate(text);
    } catch (cause) {
      if (!(cause instanceof TemplateError)) throw cause;
      return parseFault(cause, template.title, placeIn(template, index, cause.line));
    }
  });
  parsed.set(template.spec, manifests);
  return manifests;
}

export function parseFault(
  { kind, message, functionName }: TemplateError,
  subject: string,
  place: Place,
): Finding {
  if (kind === 'limit') return overLimit(place, `${subject}: ${message}`, 'Simplify the template.');
  const fix = functionName
    ? `The nearest function is ${nearest(functionName, FUNCTIONS.keys()) ?? ''}. The scheduler has Go's own, Sprig 2.22's, toYaml, stringify, hash and unquote.`
    : 'Correct the action on that line.';
  return error('template-syntax', place, `${subject} does not parse: ${message}.`, fix);
}

/** The finding for a call of this function, if its result cannot be previewed. */
export function callFault(name: string, subject: string, place: Place): Finding | undefined {
  const support = FUNCTIONS.get(name);
  if (support === 'reads-pod') {
    return error(
      'template-reads-pod',
      place,
      `${subject} calls ${name}, which reaches into the scheduler's pod and can leak its GitHub token.`,
      'Remove the call, and put the value in a ConfigMap.',
    );
  }
  if (support !== 'unpreviewable') return undefined;
  return warning(
    'template-unpreviewable',
    place,
    `${subject} calls ${name}, so what it renders cannot be previewed.`,
    'Use a fixed value if you can. One that changes at each rendering opens a pull request each time.',
  );
}

export function templateMissing(
  { spec, title, placeOf }: Manifest<Spec<'ClusterType'>>,
  field: (typeof TEMPLATE_FIELDS)[number],
): Finding {
  return error(
    'template-missing',
    placeOf('spec', field),
    `${title} names the Template "${spec[field]}", which this environment does not have.`,
    'Correct the name, or add the Template to main and promote that commit.',
  );
}
