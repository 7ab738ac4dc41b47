import { isDeepStrictEqual } from 'node:util';
import type { Attributes } from './state.js';

/** What Terraform plans for one resource. The attributes hold secrets, so they are never printed. */
export interface ResourceChange {
  readonly address: string;
  readonly action: string;
  readonly before?: Attributes | null;
  /** Without what is known only after the apply. */
  readonly after?: Attributes | null;
  /** The settings that force a replacement. */
  readonly forcedBy?: readonly string[];
}

interface ShownPlan {
  readonly resource_changes?: readonly {
    readonly address: string;
    readonly change: Pick<ResourceChange, 'before' | 'after'> & {
      readonly replace_paths?: readonly (readonly (string | number)[])[];
    };
  }[];
}

/** Adds the attributes from `terraform show -json` to the changes that the plan announced. */
export function resourceChanges(
  planned: readonly ResourceChange[],
  shown: string,
): ResourceChange[] {
  const { resource_changes: all = [] } = JSON.parse(shown) as ShownPlan;
  const byAddress = new Map(all.map(({ address, change }) => [address, change]));
  return planned.map((change) => {
    const { before, after, replace_paths: paths } = byAddress.get(change.address) ?? {};
    const forcedBy = paths?.map((path) => path.filter((part) => part !== 0).join('.'));
    return { ...change, before, after, forcedBy };
  });
}

function blockIn(value: unknown): Attributes | undefined {
  return Array.isArray(value) && value.length === 1 && typeof value[0] === 'object'
    ? (value[0] as Attributes)
    : undefined;
}

/** The names of the settings that change, without their values. */
export function changedSettings({
  before,
  after,
}: Pick<ResourceChange, 'before' | 'after'>): string[] {
  return Object.entries(after ?? {}).flatMap(([key, value]) => {
    const [was, is] = [blockIn(before?.[key]), blockIn(value)];
    if (was && is)
      return changedSettings({ before: was, after: is }).map((inner) => `${key}.${inner}`);
    return isDeepStrictEqual(before?.[key], value) ? [] : [key];
  });
}
