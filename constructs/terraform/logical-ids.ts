import { type TerraformElement, TerraformStack } from 'cdktf';
import type { Construct } from 'constructs';

/** The id of the child that stands for its parent and so adds nothing to the address. */
export const SELF = 'Default';

/** A construct's path in snake case, with no hash: `ControlPlane/main` is `control_plane_main`. */
export function logicalId(construct: Construct): string {
  const { scopes } = construct.node;
  return scopes
    .slice(scopes.indexOf(TerraformStack.of(construct)) + 1)
    .map((scope) => scope.node.id)
    .filter((id) => id !== SELF)
    .join('_')
    .replace(/([a-z\d])([A-Z])/g, '$1_$2')
    .replace(/[^\w-]/g, '_')
    .replace(/^(?=[\d-])/, '_')
    .toLowerCase();
}

/**
 * Gives an element its readable address, also in a stack that hashes ids, and adds arguments in
 * Terraform's own spelling, for the meta-arguments that the bindings mistype or rewrite.
 */
export function declare<T extends TerraformElement>(
  element: T,
  raw: Readonly<Record<string, unknown>> = {},
  name: string = logicalId(element),
): T {
  element.overrideLogicalId(name);
  for (const [key, value] of Object.entries(raw)) element.addOverride(key, value);
  return element;
}

type Addressable = TerraformElement & { readonly terraformResourceType: string };

export function resourceAddress(resource: Addressable): string {
  return `${resource.terraformResourceType}.${resource.friendlyUniqueId}`;
}

export function dataAddress(source: Addressable): string {
  return `data.${resourceAddress(source)}`;
}
