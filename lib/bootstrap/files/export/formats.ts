import { printHcl } from '../../../../constructs/hcl/print.js';
import type { Subject } from './subjects.js';

const GENERATED = 'Written by `kalypso-bootstrap export`: do not edit.';

export interface Format {
  readonly ending: string;
  print(subject: Subject): string;
}

export const FORMATS = {
  hcl: {
    ending: '.tf',
    print: ({ purpose, blocks }) => `# ${purpose} ${GENERATED}\n\n${printHcl(blocks)}`,
  },
  json: { ending: '.tf.json', print: printJson },
} satisfies Record<string, Format>;

function printJson({ purpose, blocks }: Subject): string {
  const json: Record<string, unknown> = { '//': `${purpose} ${GENERATED}` };
  for (const { kind, labels, body } of blocks) {
    const keys = [kind, ...labels];
    const last = keys.pop() ?? kind;
    const parent = keys.reduce((at, key) => (at[key] ??= {}) as Record<string, unknown>, json);
    const earlier = parent[last] as object | undefined;
    const isList = kind === 'provider' || kind === 'moved';
    parent[last] = isList ? [earlier ?? [], body].flat() : { ...earlier, ...body };
  }
  return `${JSON.stringify(json, undefined, 2)}\n`;
}
