import { asWarning, error, type Finding, warning } from '../finding.js';
import { type Manifest, validOfKind } from '../read/manifest.js';
import type { Spec } from '../read/schemas.js';

const TEMPLATE_FIELDS = ['reconciler', 'namespaceService', 'configType'] as const;
const COMMENT_OR_STRING = /\/\*.*?\*\/|"(?:\\.|[^"\\])*"|`[^`]*`/gs;
const REMOVED_VARIABLE = /(?<![\w)])\.(Repo|Branch|Path)\b/;
/** Inside these blocks the dot is something else, which may well have such a field. */
const REBINDS_DOT = /\b(range|with|define|block)\b/;

/** Faults of a Template by itself. None stops anything until a ClusterType uses it. */
export function* checkTemplates(manifests: readonly Manifest[]): Generator<Finding> {
  for (const template of validOfKind(manifests, 'Template')) {
    yield* removedVariables(template).map(asWarning);
    for (const [index, text] of template.spec.manifests.slice(0, -1).entries()) {
      if (text === '' || text.endsWith('\n')) continue;
      yield warning(
        'template-newline',
        template.placeOf('spec', 'manifests', index),
        `A manifest of ${template.title} ends without a newline, so the next is glued to it.`,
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
  for (const { spec, title, placeOf } of validOfKind(manifests, 'ClusterType')) {
    for (const field of TEMPLATE_FIELDS) {
      used.add(spec[field]);
      if (!complete || defined.has(spec[field])) continue;
      yield error(
        'template-missing',
        placeOf('spec', field),
        `${title} names the Template "${spec[field]}", which this environment does not have.`,
        'Correct the name, or add the Template to main and promote that commit.',
      );
    }
  }
  for (const template of validOfKind(manifests, 'Template')) {
    if (used.has(template.name)) yield* removedVariables(template);
  }
}

function removedVariables({ spec, title, placeOf }: Manifest<Spec<'Template'>>): Finding[] {
  return spec.manifests.flatMap((text, index) => {
    const actions = text.split('{{').slice(1);
    const code = actions.map((action) => action.split('}}', 1)[0]).join('\n');
    const [certain = ''] = code.replace(COMMENT_OR_STRING, '').split(REBINDS_DOT, 1);
    const variable = REMOVED_VARIABLE.exec(certain)?.[1];
    if (!variable) return [];
    return error(
      'template-variable',
      placeOf('spec', 'manifests', index),
      `${title} uses .${variable}, which the scheduler no longer has, so it cannot be rendered.`,
      `Write .Manifests.${variable.toLowerCase()}.`,
    );
  });
}
