import { documentAt } from '../../../lib/scheduler/model/read/documents.js';
import { readManifests } from '../../../lib/scheduler/model/read/manifest.js';
import type { Layout } from '../../../lib/scheduler/model/schedule/files.js';
import { type Schedule, schedule } from '../../../lib/scheduler/model/schedule/schedule.js';
import type { GitHub } from '../github/model.js';
import { type KubeObject, type KubernetesApi, pathIn, SECRETS } from './client.js';
import { withPackages } from './packages.js';
import { openPullRequest } from './pull-request.js';
import { ASSIGNMENTS, KALYPSO } from './scheduler.js';
import { failure, type Outcome, report } from './status.js';

const INPUTS = {
  AssignmentPackage: `${KALYPSO}/assignmentpackages`,
  BaseRepo: `${KALYPSO}/baserepoes`,
  ClusterType: `${KALYPSO}/clustertypes`,
  ConfigMap: '/api/v1/configmaps',
  ConfigSchema: `${KALYPSO}/configschemas`,
  DeploymentTarget: `${KALYPSO}/deploymenttargets`,
  GitOpsRepo: `${KALYPSO}/gitopsrepoes`,
  SchedulingPolicy: `${KALYPSO}/schedulingpolicies`,
  Template: `${KALYPSO}/templates`,
  Workload: `${KALYPSO}/workloads`,
  WorkloadRegistration: `${KALYPSO}/workloadregistrations`,
};

/** Without a GitOpsRepo in which to close an issue, the scheduler never gets past this. */
const UNFINISHED: Outcome = { ready: false, reason: 'RebuildingAssignmentPackage', message: '' };

const outcomeOf = (reason: string, fault?: { message: string }): Outcome =>
  fault ? failure(fault, 'UpdateFailed') : { ready: true, reason, message: '' };

const ofKinds = (objects: KubeObject[], kinds: string[]) =>
  objects.filter(({ kind }) => kinds.includes(kind));

const versionsOf = (objects: KubeObject[], ...kinds: string[]) =>
  JSON.stringify(
    ofKinds(objects, kinds).map(({ metadata: { uid, labels, annotations }, spec, data }) => [
      uid,
      labels,
      annotations,
      spec,
      data,
    ]),
  );

/**
 * Changes whenever the real scheduler would think of a pull request. It watches no BaseRepo, and
 * notices a package only when that is created or deleted. Most kinds reach it by way of a policy
 * or an assignment, and so only where there is one.
 */
function eventsOf(objects: KubeObject[], { assignments, targets }: Schedule): string {
  const hasPolicy = objects.some(({ kind }) => kind === 'SchedulingPolicy');
  return JSON.stringify([
    ofKinds(objects, ['GitOpsRepo']).map(({ metadata }) => [metadata.uid, metadata.generation]),
    ofKinds(objects, ['AssignmentPackage', 'ClusterType']).map(({ metadata }) => metadata.uid),
    versionsOf(objects, 'SchedulingPolicy'),
    hasPolicy && versionsOf(objects, 'ClusterType', 'DeploymentTarget'),
    hasPolicy &&
      targets.map(({ name, labels, manifests, schemas }) => [
        name,
        labels,
        manifests,
        schemas.map(({ text }) => text),
      ]),
    assignments.length > 0 && versionsOf(objects, 'Template', 'ConfigMap', 'ConfigSchema'),
  ]);
}

/**
 * The stand-in scheduler's way from objects to a pull request. It computes with the product's own
 * model, so it shows that the parts fit together, and not that the model is right.
 */
export class Scheduling {
  readonly collections = Object.values(INPUTS);
  /** By namespace. */
  private readonly done = new Map<string, { inputs: string; events: string; content?: string }>();

  constructor(
    private readonly api: KubernetesApi,
    private readonly github: GitHub,
  ) {}

  /** `home` is the scheduler's namespace, which holds its token. */
  async run(home: string): Promise<void> {
    const lists = Object.entries(INPUTS).map(async ([kind, collection]) =>
      // The items of a built-in list name no kind.
      (await this.api.list(collection)).map((one) => ({
        ...one,
        kind,
        apiVersion: one.apiVersion ?? 'v1',
      })),
    );
    const all: KubeObject[] = (await Promise.all(lists)).flat();
    const namespaces = all
      .filter(({ kind }) => ['GitOpsRepo', 'SchedulingPolicy', 'Workload'].includes(kind))
      .map(({ metadata }) => metadata.namespace as string);
    for (const namespace of new Set(namespaces)) {
      const objects = all.filter(({ metadata }) => metadata.namespace === namespace);
      await this.runIn(namespace, objects, home);
    }
  }

  private async runIn(namespace: string, objects: KubeObject[], home: string): Promise<void> {
    const gitops = objects.find(({ kind }) => kind === 'GitOpsRepo');
    const packages = objects.filter(({ kind }) => kind === 'AssignmentPackage');
    const inputs = versionsOf(objects, ...Object.keys(INPUTS));
    const last = this.done.get(namespace);
    if (last?.inputs === inputs) return;
    const manifests = objects
      .filter((one) => !packages.includes(one))
      .flatMap((one) => readManifests(documentAt({}, one)));
    const result = await schedule(
      namespace,
      manifests.filter((one) => 'id' in one),
    );
    const events = eventsOf(objects, result);
    let content = last?.content;
    let isProposed = true;
    if (gitops && result.files && events !== last?.events) {
      const layout = withPackages(result, packages);
      content = JSON.stringify([gitops.metadata.uid, ...[...layout.files!].sort()]);
      isProposed = content === last?.content || (await this.propose(gitops, layout, home));
    }
    await this.report(namespace, objects, result);
    if (isProposed) this.done.set(namespace, { inputs, events, content });
  }

  private async propose(gitops: KubeObject, layout: Layout, home: string): Promise<boolean> {
    const secret = await this.api.get(pathIn(SECRETS, { namespace: home, name: 'gh-repo-secret' }));
    const token = Buffer.from(secret?.data?.token ?? '', 'base64').toString();
    const fault = await openPullRequest(this.github, token, gitops.spec, layout).then(
      () => undefined,
      (error: Error) => error,
    );
    await report(this.api, INPUTS.GitOpsRepo, gitops, outcomeOf('PRCreated', fault));
    return !fault;
  }

  private async report(
    namespace: string,
    objects: KubeObject[],
    { assignments, faults }: Schedule,
  ) {
    const faultOf = (name: string) => [...faults].find(([one]) => one.name === name)?.[1];
    const hasRepository = objects.some(({ kind }) => kind === 'GitOpsRepo');
    const wanted = new Map(assignments.map((one) => [one.name, one]));
    for (const { metadata } of await this.api.list(
      `${KALYPSO}/namespaces/${namespace}/assignments`,
    )) {
      if (!wanted.has(metadata.name)) await this.api.delete(pathIn(ASSIGNMENTS, metadata));
    }
    for (const [name, { target, clusterType, policy }] of wanted) {
      // As with the real scheduler, an assignment belongs to its policy and goes with it.
      const ownerReferences = objects
        .filter(
          ({ kind, metadata }) => kind === 'SchedulingPolicy' && metadata.name === policy.name,
        )
        .map(({ apiVersion, kind, metadata }) => ({
          apiVersion,
          kind,
          name: metadata.name,
          uid: metadata.uid,
          controller: true,
        }));
      const assignment = {
        apiVersion: KALYPSO.replace('/apis/', ''),
        kind: 'Assignment',
        metadata: {
          name,
          namespace,
          ownerReferences,
          labels: { 'scheduling-policy': policy.name },
        },
        spec: {
          workload: target.workload,
          deploymentTarget: target.name,
          clusterType: clusterType.name,
        },
      };
      await this.api.apply(assignment, { manager: 'manager' });
      await report(
        this.api,
        ASSIGNMENTS,
        assignment,
        hasRepository ? outcomeOf('AssignmentPackageCreated', faultOf(name)) : UNFINISHED,
      );
    }
    for (const one of objects) {
      if (one.kind === 'Workload')
        await report(this.api, INPUTS.Workload, one, outcomeOf('DeploymentTargetsCreated'));
      if (one.kind === 'SchedulingPolicy') {
        const outcome = outcomeOf('AssignmentsCreated', faultOf(one.metadata.name));
        await report(this.api, INPUTS.SchedulingPolicy, one, outcome);
      }
    }
  }
}
