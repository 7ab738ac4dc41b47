import { posix } from 'node:path';
import type { TerraformStack } from 'cdktf';
import { LocalModules } from '../../constructs/terraform/module-call.js';

/** Every resource block of a stack by its address, with the text of those that are in modules. */
export function declaredResources(stack: TerraformStack): Map<string, string> {
  const { resource = {}, module = {} } = stack.toTerraform();
  const files = [...LocalModules.of(stack).files];
  const found = new Map<string, string>();
  for (const [type, blocks] of Object.entries<object>(resource))
    for (const [name, body] of Object.entries(blocks))
      found.set(`${type}.${name}`, `prevent_destroy = ${body.lifecycle?.prevent_destroy}`);

  function visit(address: string, folder: string) {
    const text = files
      .filter(([file]) => file.endsWith('.tf') && posix.dirname(file) === folder)
      .map(([, content]) => content)
      .join('\n');
    for (const [block, type, name] of text.matchAll(/^resource "(\w+)" "(\w+)"[^]*?^}/gm))
      found.set(`${address}.${type}.${name}`, block);
    for (const [, name, source] of text.matchAll(/^module "(\w+)" {\n +source += "(.*)"/gm))
      visit(`${address}.module.${name}`, posix.join(folder, source!));
  }
  for (const [name, { source }] of Object.entries<{ source: string }>(module))
    visit(`module.${name}`, posix.normalize(source));
  return found;
}
