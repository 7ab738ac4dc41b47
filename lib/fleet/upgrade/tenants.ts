/** What a pull request must say when its Templates put new limits on targets. */
import type { CheckedControlPlane } from '../../scheduler/model/control-plane.js';
import { code } from '../../base/markdown.js';
import type { Draft } from '../proposals/draft.js';
import { refusedObjects } from '../proposals/admission.js';
import { syncOfTarget } from '../proposals/manifests.js';
import { rightsOf } from '../proposals/target-rights.js';

export const FLUX_TEMPLATE = 'templates/flux.yaml';

export interface Confinement {
  readonly note: string;
  readonly paragraphs: readonly string[];
}

/** Undefined unless a Template that limits targets is drafted. */
export async function confinement(draft: Draft): Promise<Confinement | undefined> {
  const paths = draft.filesOn(draft.main).map(({ path }) => path);
  if (!paths.includes(FLUX_TEMPLATE) && !paths.includes('templates/namespace.yaml'))
    return undefined;
  const { refused, unread } = await survey(draft, await draft.model('promoted'));
  const names = [...refused.keys()];
  const unknown = [...unread];
  return {
    note: [
      "With these templates, each target is confined to its own namespace, and its pods to Pod Security's baseline.",
      `A platform service gets more if you add its workspace to $administrators in this release's ${FLUX_TEMPLATE}.`,
      ...(names.length > 0 ? [`These would be refused: ${names.join(', ')}.`] : []),
      ...(unknown.length > 0 ? [`These could not be checked in full: ${unknown.join(', ')}.`] : []),
    ].join(' '),
    paragraphs: [
      `Flux will apply each target as a service account with the role ${code('admin')} in the target's namespace. Members then refuse cluster-wide objects, custom resources that this role does not cover, Flux objects that refer to another namespace, and pods that break Pod Security's ${code('baseline')}. Pods that run now are left alone, so such a workload fails only when one is next replaced. To free a platform service from these rules, edit ${code(FLUX_TEMPLATE)} in this pull request: ${code('{{- $administrators := list "platform" -}}')}, with the workspace of its registration. No target may use a remote base.`,
      names.length > 0
        ? [...refused]
            .map(([name, objects]) => `- ${code(name)} holds ${objects.map(code).join(', ')}`)
            .join('\n')
        : 'Nothing of that kind was found in the manifests that could be read.',
      ...(unknown.length > 0 ? [`Not read in full: ${unknown.map(code).join(', ')}.`] : []),
    ],
  };
}

async function survey(
  draft: Draft,
  { environments }: CheckedControlPlane,
): Promise<{ refused: Map<string, string[]>; unread: Set<string> }> {
  const refused = new Map<string, string[]>();
  const unread = new Set<string>();
  for (const { name, outcome } of environments) {
    const { schedule, sources, isBlocked } = outcome();
    if (isBlocked) unread.add(`Environment ${name}`);
    for (const { title } of sources.filter(({ unknown }) => unknown)) unread.add(title);
    for (const target of new Set(schedule.assignments.map((one) => one.target))) {
      const rights = schedule.assignments
        .filter((one) => one.target === target)
        .map((one) => rightsOf(schedule, one));
      const sync = await syncOfTarget(draft, target, rights[0]?.namespace);
      const objects = refusedObjects(sync, rights);
      if (objects.length > 0) refused.set(`${target.name} in ${name}`, objects);
      // The pods of a chart are known only once Helm has rendered it.
      const hasChart =
        rights.some(({ hasPodSecurity }) => hasPodSecurity) &&
        sync?.manifests.some(({ title }) => /^(HelmRelease|Kustomization) /.test(title));
      if (!sync?.complete || hasChart) unread.add(`${target.name} in ${name}`);
    }
  }
  return { refused, unread };
}
