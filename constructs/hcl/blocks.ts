import {
  TerraformDataSource,
  TerraformElement,
  TerraformLocal,
  TerraformProvider,
  TerraformResource,
  type TerraformStack,
  TerraformVariable,
  TerraformOutput,
} from 'cdktf';
import { ModuleCall } from '../terraform/module-call.js';
import { isObject } from './values.js';

/** One top-level block of a Terraform configuration. Each local value is a block of its own. */
export interface Block {
  readonly kind: string;
  readonly labels: readonly string[];
  /** As in Terraform JSON. */
  readonly body: Readonly<Record<string, unknown>>;
  /** The construct that declared it, unless an override did. */
  readonly element?: TerraformElement;
}

const LABEL_COUNTS: Readonly<Record<string, number>> = {
  resource: 2,
  data: 2,
  provider: 1,
  variable: 1,
  output: 1,
  module: 1,
};

/** The blocks of a stack's JSON, in the order in which its constructs declared them. */
export function blocksOf(stack: TerraformStack, json: object): Block[] {
  const elements = stack.node.findAll().filter((node) => TerraformElement.isTerraformElement(node));
  const positions = new Map(elements.map((element, index) => [keyOfElement(element), index]));
  return Object.entries(json)
    .filter(([kind]) => kind !== '//')
    .flatMap(([kind, value]) => split(kind, [], value))
    .map((block) => {
      const position = positions.get(keyOfBlock(block));
      return { block, position: position ?? (block.kind === 'terraform' ? -1 : elements.length) };
    })
    .sort((one, other) => one.position - other.position)
    .map(({ block, position }) => ({ ...block, element: elements[position] }));
}

function split(kind: string, labels: readonly string[], value: unknown): Block[] {
  if (Array.isArray(value)) return value.flatMap((item) => split(kind, labels, item));
  if (!isObject(value)) return [];
  const entries = Object.entries(value).filter(([name]) => name !== '//');
  if (kind === 'locals')
    return entries.map(([name, its]) => ({ kind, labels, body: { [name]: its } }));
  if (labels.length === (LABEL_COUNTS[kind] ?? 0)) {
    return [{ kind, labels, body: Object.fromEntries(entries) }];
  }
  return entries.flatMap(([label, its]) => split(kind, [...labels, label], its));
}

function keyOfBlock({ kind, labels, body }: Block): string {
  if (kind === 'locals') return [kind, ...Object.keys(body)].join('.');
  return [kind, ...labels, ...(kind === 'provider' ? [body.alias] : [])].join('.');
}

function keyOfElement(element: TerraformElement): string | undefined {
  const id = element.friendlyUniqueId;
  if (TerraformProvider.isTerraformProvider(element)) {
    return ['provider', element.terraformResourceType, element.alias].join('.');
  }
  if (TerraformResource.isTerraformResource(element)) {
    return `resource.${element.terraformResourceType}.${id}`;
  }
  if (TerraformDataSource.isTerraformDataSource(element)) {
    return `data.${element.terraformResourceType}.${id}`;
  }
  if (element instanceof ModuleCall) return `module.${id}`;
  if (element instanceof TerraformLocal) return `locals.${id}`;
  if (element instanceof TerraformVariable) return `variable.${id}`;
  return element instanceof TerraformOutput ? `output.${id}` : undefined;
}
