import { abridged, TemplateError } from './errors.js';
import { execute } from './execution/executor.js';
import { type Budget, LIMITS, metered, refuse } from './limits.js';
import type { Template } from './syntax/nodes.js';
import { parse } from './syntax/parser.js';
import type { Value } from './values.js';

export interface RenderOptions {
  /** Told of each output that is parsed as a template again, so that its calls can be checked. */
  readonly onRerender?: (template: Template) => void;
  /**
   * Bounds the work of many renderings together.
   * @default each rendering has `LIMITS.steps` to itself
   */
  readonly budget?: Budget;
}

/** Throws a TemplateError of kind `parse` or `limit`. */
export const parseTemplate = (text: string): Template => metered(() => parse(text));

/**
 * Renders as the scheduler does: again and again while the output contains `{{`. Functions such as
 * `set` and `merge` change the maps in `data`, nested ones too. Throws only TemplateError.
 */
export function render(template: Template, data: Value, options: RenderOptions = {}): string {
  return metered(() => {
    let text = execute(template, data);
    for (let pass = 2; text.includes('{{'); pass++) text = renderOutput(text, data, pass, options);
    return text;
  }, options.budget);
}

function renderOutput(text: string, data: Value, pass: number, options: RenderOptions): string {
  try {
    if (pass > LIMITS.passes)
      refuse(`the output still contains "{{" after ${LIMITS.passes} passes`);
    const template = parse(text);
    options.onRerender?.(template);
    return execute(template, data);
  } catch (error) {
    if (error instanceof TemplateError) {
      const lines = text.split('\n');
      error.pass = pass;
      error.line ??= lines.findIndex((line) => line.includes('{{')) + 1;
      error.excerpt = abridged(lines[error.line - 1]?.trim() ?? '', 120);
    }
    throw error;
  }
}
