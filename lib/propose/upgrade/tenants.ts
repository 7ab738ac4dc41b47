/** What a pull request must say when its Template confines targets to their namespaces. */
import type { CheckedControlPlane } from '../../control-plane/control-plane.js';
import { code } from '../../markdown.js';
import type { Draft } from '../draft.js';
import { confinedAssignments, folderOfManifests, refusedObjects } from '../manifests.js';

export const FLUX_TEMPLATE = 'templates/flux.yaml';

export interface Confinement {
  readonly note: string;
  readonly paragraphs: readonly string[];
}

/** Undefined unless the drafted Template is the one that begins to confine them. */
export async function confinement(draft: Draft): Promise<Confinement | undefined> {
  const change = draft.filesOn(draft.main).find(({ path }) => path === FLUX_TEMPLATE);
  const confines = (text = ''): boolean => text.includes('serviceAccountName:');
  if (!change || confines(change.before) || !confines(change.after)) return undefined;
  const { refused, unread } = await survey(draft, await draft.model('promoted'));
  const names = [...refused.keys()];
  return {
    note: [
      `With this ${FLUX_TEMPLATE}, each target is confined to its own namespace.`,
      'A platform service gets more if you add its workspace to $administrators in that file.',
      ...(names.length > 0 ? [`These would be refused: ${names.join(', ')}.`] : []),
    ].join(' '),
    paragraphs: [
      `Flux will apply each target as a service account with the role ${code('admin')} in the target's namespace. Members then refuse cluster-wide objects, and custom resources that this role does not cover. To let a platform service change the whole cluster, edit this pull request: ${code('{{- $administrators := list "platform" -}}')}, with the workspace of its registration.`,
      names.length > 0
        ? [...refused]
            .map(([name, objects]) => `- ${code(name)} holds ${objects.map(code).join(', ')}`)
            .join('\n')
        : 'No cluster-wide object of Kubernetes was found in the manifests that could be read.',
      ...(unread.size > 0 ? [`Not read in full: ${[...unread].map(code).join(', ')}.`] : []),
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
    for (const target of new Set(confinedAssignments(schedule).map((one) => one.target))) {
      const folder = folderOfManifests(target.manifests);
      const sync = folder && (await draft.syncIfAllowed(folder));
      const objects = refusedObjects(sync);
      if (objects.length > 0) refused.set(`${target.name} in ${name}`, objects);
      if (!sync?.complete) unread.add(`${target.name} in ${name}`);
    }
  }
  return { refused, unread };
}
