/** Proposes the ClusterType that a new member names, where an environment lacks it. */
import type { RepositoryAddress } from '../../../constructs/github/repository-address.js';
import type { GitHub } from '../../services/github/client.js';
import { commandLine } from '../../base/command-line.js';
import type { CheckedControlPlane } from '../../scheduler/model/control-plane.js';
import type { Outcome } from '../../scheduler/model/environment.js';
import { describeFinding } from '../../scheduler/model/finding.js';
import { validOfKind } from '../../scheduler/model/read/manifest.js';
import type { Spec } from '../../scheduler/model/read/schemas.js';
import { KalypsoError, refuse } from '../../base/errors.js';
import type { Invocation } from '../../base/invocation.js';
import { code } from '../../base/markdown.js';
import { branchKey, type Draft, type Folder, newErrors } from './draft.js';
import { addObject, CLUSTER_TYPE_LABEL } from './objects.js';
import { ownFolder, startDraft } from './open.js';
import type { Proposal, ProposedPullRequest } from './proposal.js';
import { propose } from './propose.js';

export interface ClusterTypeRequest {
  readonly clusterType: string;
  /** Environments that the control plane does not declare are skipped. */
  readonly environments: readonly string[];
}

/** Shows its own plan and confirms it. It says and writes nothing if no environment lacks the type. */
export async function proposeClusterType(
  invocation: Invocation,
  github: GitHub,
  controlPlane: RepositoryAddress,
  request: ClusterTypeRequest,
): Promise<readonly ProposedPullRequest[]> {
  const proposals = await draftClusterType(startDraft(invocation, github, controlPlane), request);
  return propose(invocation, github, { topic: `cluster-type-${request.clusterType}`, proposals });
}

export async function draftClusterType(
  draft: Draft,
  { clusterType, environments }: ClusterTypeRequest,
): Promise<Proposal[]> {
  const lacking = new Map<string, Folder>();
  for (const { name, title, spec } of await draft.declarations()) {
    if (!environments.includes(name)) continue;
    const folder = ownFolder(draft, { title, reference: spec.controlPlane });
    const own = (await draft.sync(folder, name))?.manifests ?? [];
    if (!own.some((one) => one.kind === 'ClusterType' && one.name === clusterType))
      lacking.set(name, folder);
  }
  if (lacking.size === 0) return [];

  const before = [await draft.model('pinned'), await draft.model('promoted')] as const;
  for (const [name, folder] of lacking) {
    // A type on main is there already, or arrives with the next promotion.
    if (before.some((model) => outcomeIn(model, name)?.schedule.clusterTypes.has(clusterType))) {
      lacking.delete(name);
      continue;
    }
    await addObject(draft, folder, 'cluster-types', {
      kind: 'ClusterType',
      name: clusterType,
      labels: { [CLUSTER_TYPE_LABEL]: clusterType },
      spec: templatesFor(name, outcomeIn(before[0], name)),
      comment:
        'A group of clusters that get the same manifests. Each field of spec names a Template.',
    });
  }
  const after = [await draft.model('pinned'), await draft.model('promoted')] as const;
  const errors = [...newErrors(before[0], after[0]), ...newErrors(before[1], after[1])];
  if (errors[0]) {
    throw new KalypsoError({
      code: 'CONTROL_PLANE_INVALID',
      message: `The cluster type ${clusterType} would make the scheduler fail. ${describeFinding(errors[0])}`,
      remedy: `${errors[0].fix} Or give the member another cluster type.`,
    });
  }

  const branches = new Map([...lacking.values()].map((folder) => [branchKey(folder), folder]));
  const proposals = [...branches].map(([key, folder]) => {
    const names = [...lacking].filter(([, one]) => branchKey(one) === key).map(([name]) => name);
    const outcomes = after.flatMap((model) =>
      names.flatMap((name) => outcomeIn(model, name) ?? []),
    );
    return draft.proposal(folder, {
      title: `Add the cluster type ${clusterType} to ${names.join(', ')}`,
      note: attracted(clusterType, outcomes),
      body: [
        `A member of type ${code(clusterType)} syncs the folder of that name in the GitOps repository. The scheduler writes that folder only for a ClusterType.`,
        `To run a workload on it: ${code(commandLine(`workload add <repository> --cluster-type ${clusterType}`))}.`,
      ],
    });
  });
  return (await Promise.all(proposals)).flat();
}

function outcomeIn({ environments }: CheckedControlPlane, name: string): Outcome | undefined {
  return environments.find((one) => one.name === name)?.outcome();
}

/** A member runs Flux, so the reconciler must make Flux objects. */
function templatesFor(environment: string, outcome?: Outcome): Spec<'ClusterType'> {
  const objects = outcome?.schedule.objects ?? [];
  const templates = validOfKind(objects, 'Template');
  const named = (type: string): string[] =>
    templates.filter(({ spec }) => spec.type === type).map(({ name }) => name);
  const flux = templates
    .filter(({ spec }) =>
      spec.manifests.some((text) => text.includes('kustomize.toolkit.fluxcd.io')),
    )
    .map(({ name }) => name);
  const [reconciler = ''] = named('reconciler').filter((name) => flux.includes(name));
  const [[namespaceService = ''], [configType = '']] = [named('namespace'), named('config')];
  const siblings = validOfKind(objects, 'ClusterType').map(({ spec }) => spec);
  return (
    [
      ...siblings,
      ...siblings.map((spec) => ({ ...spec, reconciler })),
      { reconciler, namespaceService, configType },
    ].find(
      (spec) =>
        flux.includes(spec.reconciler) &&
        Object.values(spec).every((name) => templates.some((one) => one.name === name)),
    ) ??
    refuse(
      'CONTROL_PLANE_INVALID',
      `No cluster type can be proposed for ${environment}: its pinned commit lacks a Template for Flux, for namespaces or for configuration.`,
      'Add the Template to main and promote that commit.',
    )
  );
}

function attracted(clusterType: string, outcomes: readonly Outcome[]): string {
  const targets = outcomes
    .flatMap(({ schedule }) => schedule.assignments)
    .filter((one) => one.clusterType.name === clusterType)
    .map(({ target, policy }) => `${target.name} (policy ${policy.name})`);
  const unread = outcomes.flatMap(({ sources }) => sources.filter(({ unknown }) => unknown));
  const placed =
    targets.length > 0
      ? `Existing policies will place these on it: ${[...new Set(targets)].join(', ')}.`
      : 'No existing policy places a known target on it.';
  const titles = [...new Set(unread.map(({ title }) => title))];
  return titles.length > 0
    ? `${placed} More may come from what could not be read: ${titles.join(', ')}.`
    : placed;
}
