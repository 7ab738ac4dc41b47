import { parseAddress, PARTS } from '../../constructs/terraform/state-addresses.js';
import type { PlannedChange } from './io.js';
import { section } from './words.js';

const SIGNS: Readonly<Record<PlannedChange['action'], string>> = {
  create: '+ create',
  update: '~ change',
  import: '+ import',
  replace: '! replace',
  delete: '- delete',
  forget: '* forget',
};

export interface PlanSummary {
  /** The cluster that is planned for, in words. */
  readonly cluster: string;
  /** What Terraform would do. */
  readonly changes: readonly PlannedChange[];
  /** The runner's own writes, outside Terraform. */
  readonly repairs: readonly string[];
  /** The syncs, reports, reviewers and protections that those changes take away. */
  readonly switchedOff: readonly string[];
  /** Whether the rest can be planned only once this plan is applied. */
  readonly partial: boolean;
  /** The plans of the members, each of which is a stack of its own. */
  readonly members?: readonly (Omit<PlanSummary, 'members'> & { readonly name: string })[];
}

export interface Part {
  readonly id: string;
  readonly title: string;
}

export function partOf({ address = '' }: Pick<PlannedChange, 'address'>): Part {
  const { part, environment } = parseAddress(address) ?? {};
  if (!part) return { id: 'other', title: 'Other' };
  return part === 'environment'
    ? { id: `environment:${environment ?? ''}`, title: `Environment ${environment ?? ''}` }
    : { id: part, title: PARTS[part] };
}

function linesOf(changes: readonly PlannedChange[]): string[] {
  const created = changes.filter(({ action }) => action === 'create');
  const meaning = ({ address = '' }: PlannedChange): ReturnType<typeof parseAddress> =>
    parseAddress(address);
  const files = created.filter((change) => meaning(change)?.type === 'github_repository_file');
  const counted = files.length > 1 ? files : [];
  // Markers and settings come with the resource that they belong to, so they get no line.
  const implied = created.filter((change) => /marker|setting/.test(meaning(change)?.purpose ?? ''));
  const named = changes.filter((change) => !counted.includes(change) && !implied.includes(change));
  return [
    ...(named.length + counted.length > 0 ? named : changes)
      .toSorted((one, other) => (meaning(one)?.order ?? 0) - (meaning(other)?.order ?? 0))
      .map(
        ({ action, description, detail }) =>
          `${SIGNS[action]} ${description}${detail ? `: ${detail}` : ''}`,
      ),
    ...(counted.length > 0 ? [`+ write ${counted.length} starter files`] : []),
  ];
}

export function hasChanges({ changes, repairs, partial, members = [] }: PlanSummary): boolean {
  return changes.length + repairs.length > 0 || partial || members.some(hasChanges);
}

/** The plan in the user's terms, stack by stack and part by part. */
export function describePlan(plan: PlanSummary): string {
  const members = (plan.members ?? []).filter(hasChanges);
  const own =
    members.length === 0 || hasChanges({ ...plan, members: [] }) ? [describeStack(plan)] : [];
  return [...own, ...members.map((one) => `Member ${one.name}: ${describeStack(one)}`)].join(
    '\n\n',
  );
}

export function describeSwitchedOff(switchedOff: readonly string[]): string[] {
  return section(
    'This switches off',
    switchedOff.map((words) => `- ${words}`),
  );
}

function describeStack({ cluster, changes, repairs, switchedOff, partial }: PlanSummary): string {
  const titles = new Set(changes.map((change) => partOf(change).title));
  const sections = [
    ...[...titles].flatMap((title) =>
      section(title, linesOf(changes.filter((change) => partOf(change).title === title))),
    ),
    ...section(
      'Outside Terraform',
      repairs.map((description) => `* ${description}`),
    ),
    ...describeSwitchedOff(switchedOff),
    ...(partial
      ? [
          titles.size + repairs.length > 0
            ? 'The rest can be planned only after this.'
            : 'It can be planned only after the control plane has been applied.',
        ]
      : []),
  ];
  return sections.length > 0 ? [`On ${cluster}:`, ...sections].join('\n') : 'No changes.';
}
