import { documentAt } from '../../../lib/control-plane/read/documents.js';
import { readManifests } from '../../../lib/control-plane/read/manifest.js';
import { type Schedule, schedule } from '../../../lib/control-plane/schedule/schedule.js';
import type { GitHub } from '../github/model.js';
import { type KubeObject, type KubernetesApi, pathIn, SECRETS } from './client.js';
import { openPullRequest } from './pull-request.js';
import { KALYPSO } from './scheduler.js';
import { failure, type Outcome, report } from './status.js';

const INPUTS = {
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
const ASSIGNMENTS = `${KALYPSO}/assignments`;

const outcomeOf = (reason: string, fault?: { message: string }): Outcome =>
  fault ? failure(fault, 'UpdateFailed') : { ready: true, reason, message: '' };

/**
 * The stand-in scheduler's way from objects to a pull request. It computes with the product's own
 * model, so it shows that the parts fit together, and not that the model is right.
 */
export class Scheduling {
  /** By the UID of each GitOpsRepo. */
  private readonly done = new Map<string, { inputs: string; content?: string }>();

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
    for (const gitops of all.filter(({ kind }) => kind === 'GitOpsRepo')) {
      const { namespace, uid } = gitops.metadata;
      const objects = all.filter(({ metadata }) => metadata.namespace === namespace);
      // Like the operator, it is not woken by a pin alone.
      const inputs = JSON.stringify(
        objects
          .filter(({ kind }) => kind !== 'BaseRepo')
          .map(({ metadata: { name, labels, annotations }, spec, data }) => [
            name,
            labels,
            annotations,
            spec,
            data,
          ]),
      );
      if (this.done.get(uid)?.inputs === inputs) continue;
      const manifests = objects.flatMap((one) => readManifests(documentAt({}, one)));
      const result = await schedule(
        namespace,
        manifests.filter((one) => 'id' in one),
      );
      const content = result.files
        ? JSON.stringify([...result.files])
        : this.done.get(uid)?.content;
      const isNew = content !== this.done.get(uid)?.content;
      const isProposed = !isNew || (await this.propose(gitops, result, home));
      await this.report(namespace, objects, result);
      if (isProposed) this.done.set(uid, { inputs, content });
    }
  }

  private async propose(gitops: KubeObject, result: Schedule, home: string): Promise<boolean> {
    const secret = await this.api.get(pathIn(SECRETS, { namespace: home, name: 'gh-repo-secret' }));
    const token = Buffer.from(secret?.data?.token ?? '', 'base64').toString();
    const fault = await openPullRequest(this.github, token, gitops.spec, result).then(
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
        metadata: { name, namespace, ownerReferences },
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
        outcomeOf('AssignmentPackageCreated', faultOf(name)),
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
