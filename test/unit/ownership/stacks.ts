/** A copy of the three root modules that the runner synthesizes, at their real addresses. */
import type { KalypsoStackProps } from '../../../constructs/index.js';
import * as layout from '../../../constructs/layout.js';
import * as marks from '../../../constructs/marks.js';
import { memberRelease, registrationName } from '../../../constructs/member-layout.js';
import type { MemberStackProps } from '../../../constructs/member-stack.js';
import { gateVariable } from '../../../constructs/promotion-layout.js';
import * as addresses from '../../../constructs/terraform/state-addresses.js';
import type { Attributes } from '../../../lib/services/terraform/state.js';
import { OWNER } from './github.js';
import type { Cluster } from './kubernetes.js';
import { type Block, type LinkEnd, Modules, type PlanInputs } from './modules.js';

const { ADDRESS, MEMBER_ADDRESS } = addresses;

/** The arguments of a function in `synthesize.ts`. */
export type StackCall = { readonly name: string } & (
  | { readonly kind: 'installation'; readonly props: KalypsoStackProps }
  | { readonly kind: 'member'; readonly props: MemberStackProps }
  | {
      readonly kind: 'ephemeral';
      readonly props: KalypsoStackProps;
      readonly environment: { readonly name: string; readonly from: string };
    }
);

interface StackInputs extends PlanInputs {
  readonly cluster: () => Cluster | undefined;
  /** Terraform's environment, which holds the variables. */
  readonly env: NodeJS.ProcessEnv;
}

type ChartOptions = KalypsoStackProps['flux'] & {};

export function blocksOf(call: StackCall, plan: StackInputs): Block[] {
  const controlPlane = call.kind === 'member' ? '' : call.props.controlPlane.name;
  const modules = new Modules(plan, { controlPlane, gitops: call.props.gitops.name });
  const root = new RootModule(modules, plan);
  modules.frozen(ADDRESS.mark, { mark: plan.inputs.mark });
  if (call.kind === 'installation') root.installation(call.name, call.props);
  if (call.kind === 'member') root.member(call.props);
  if (call.kind === 'ephemeral') root.ephemeral(call.props, call.environment);
  return modules.blocks;
}

class RootModule {
  constructor(
    private readonly modules: Modules,
    private readonly plan: StackInputs,
  ) {}

  installation(name: string, props: KalypsoStackProps): void {
    const { modules } = this;
    const { env, inputs } = this.plan;
    const { controlPlane, gitops, scheduler = {} } = props;
    this.#record('terraform_data.layout', null);
    this.#aksCluster(name, props);
    this.#clusterIdentity(props);
    for (const role of addresses.ROLES) {
      const { name: repository, create = true, visibility } = props[role];
      const homepage_url = marks.markedHomepage(inputs.mark);
      if (create) this.#add(ADDRESS[role], { name: repository, visibility, homepage_url });
      this.#repositoryId(role, repository);
      modules.repository(role, create);
    }
    modules.controlPlane(controlPlane.seed === true, props.ciPackage);
    modules.gitops(gitops.seed === true, env.TF_VAR_promotion_token);
    this.#environments(props);
    this.#flux(ADDRESS, props.flux);
    this.#install(ADDRESS.schedulerNamespace, ADDRESS.scheduler, scheduler, {
      name: layout.SCHEDULER_RELEASE,
      namespace: scheduler.namespace,
      values: { ...scheduler.values, controlPlaneURL: urlOf(controlPlane) },
      set_sensitive: [{ value: env.TF_VAR_scheduler_token }],
    });
    if (scheduler.install !== false) this.#add('kubernetes_annotations.scheduler_restart', {});
  }

  ephemeral(props: KalypsoStackProps, { name, from }: { name: string; from: string }): void {
    this.#record('terraform_data.layout', null);
    for (const role of addresses.ROLES) this.#repositoryId(role, props[role].name);
    this.modules.environment({ name, copyFrom: [from], gitopsBaseCommit: props.gitopsBaseCommit });
  }

  member(props: MemberStackProps): void {
    const { name, environments, clusterType, healthTimeoutMinutes = 0, gitops } = props;
    const namespace = layout.FLUX_NAMESPACE;
    const secret = (address: string, secretName: string): void =>
      this.#add(address, {
        metadata: [{ name: secretName, namespace, labels: this.#markLabels(secretName) }],
        data: { username: 'git', password: this.plan.env.TF_VAR_member_token },
      });
    this.#clusterIdentity(props);
    this.#repositoryId('gitops', gitops.name);
    this.#flux(MEMBER_ADDRESS, { ...props.flux, notifications: true });
    secret(MEMBER_ADDRESS.secret, memberRelease(name));
    if (props.createSecret ?? true) secret(MEMBER_ADDRESS.workloadsSecret, layout.SCHEDULER_SECRET);
    this.#record(MEMBER_ADDRESS.source, { cluster_type: clusterType });
    const timeoutSeconds = healthTimeoutMinutes * 20;
    this.#release(MEMBER_ADDRESS.release, {
      name: memberRelease(name),
      namespace,
      values: { member: name, environments, clusterType, url: urlOf(gitops), timeoutSeconds },
    });
    this.#add(MEMBER_ADDRESS.registration, {
      repository: gitops.name,
      variable_name: registrationName(name),
      value: JSON.stringify({ clusterType, environments, healthTimeoutMinutes }),
    });
  }

  #environments(props: KalypsoStackProps): void {
    const { modules } = this;
    const { environments = [], controlPlane, gitopsBaseCommit } = props;
    const githubEnvironments =
      props.githubEnvironments ??
      (controlPlane.visibility === 'public' || environments.some((one) => one.reviewers?.length));
    const chain = environments.filter(({ ephemeral }) => !ephemeral);
    const firstBrought = chain.find(({ brought }) => brought);
    const aheadOf = chain.slice(1, firstBrought && chain.indexOf(firstBrought));
    const linkFromMain = ({ name, isOurs }: LinkEnd): void => {
      const module = 'control_plane_first_environment';
      if (isOurs) modules.variable(module, controlPlane.name, layout.FIRST_ENVIRONMENT, name);
    };

    let last: (LinkEnd & { copyFrom: readonly string[] }) | undefined;
    for (const { name, reviewers, ephemeral, brought, ...options } of environments) {
      const gate = gateVariable(name, options);
      if (gate)
        modules.variable(`environment_${name}_gate`, props.gitops.name, gate.name, gate.value);
      const before = last;
      if (brought) {
        if (ephemeral) continue;
        last = { name, isOurs: false, copyFrom: [name] };
        if (before) modules.link(before, { ...last, githubEnvironments });
        continue;
      }
      this.#record(addresses.instanceAddress('terraform_data.environments', name), null);
      const inChain = before
        ? { previous: before.name, linkTo: (end: LinkEnd) => modules.link(before, end) }
        : {
            aheadOf: aheadOf.map((one) => one.name),
            copyFrom: firstBrought && [firstBrought.name],
            linkTo: linkFromMain,
          };
      const made = modules.environment({
        ...{ name, reviewers, githubEnvironments, gitopsBaseCommit },
        copyFrom: before?.copyFrom,
        ...(!ephemeral && inChain),
      });
      if (!ephemeral) last = made;
    }
  }

  #aksCluster(installation: string, { cluster }: KalypsoStackProps): void {
    if ('kubeContext' in cluster || cluster.create === false) return;
    const { name, resourceGroup } = cluster;
    const { mark } = this.plan.inputs;
    const tags = { [layout.INSTALLATION_TAG]: installation, [marks.MARK_TAG]: mark };
    if (cluster.createResourceGroup) this.#add(ADDRESS.group, { name: resourceGroup, tags });
    this.#add(ADDRESS.cluster, { name, resource_group_name: resourceGroup, tags });
  }

  #clusterIdentity({ cluster }: Pick<KalypsoStackProps, 'cluster'>): void {
    const aks = 'kubeContext' in cluster ? undefined : cluster;
    const system = () => this.plan.cluster()?.find('Namespace', 'kube-system');
    this.#record(ADDRESS.clusterIdentity, {
      ...(aks && { name: `${aks.resourceGroup}/${aks.name}` }),
      ...((!aks || aks.create === false) && { uid: system()?.data.metadata.uid }),
    });
  }

  #repositoryId(role: addresses.Role, name: string): void {
    const { state, github } = this.plan;
    const address = addresses.repositoryRecord(role, 'id');
    const record = () => state.record(address) ?? { id: github.repository(name)?.id };
    this.modules.blocks.push({ address, record });
  }

  #flux(at: { flux: string; fluxNamespace: string }, options: ChartOptions = {}): void {
    this.#install(at.fluxNamespace, at.flux, options, {
      name: layout.FLUX_RELEASE,
      namespace: layout.FLUX_NAMESPACE,
      values: { notificationController: { create: options.notifications === true } },
    });
  }

  #install(namespaceAt: string, releaseAt: string, options: ChartOptions, release: any): void {
    const { install = true, createNamespace = install, chartVersion: version } = options;
    const metadata = [{ name: release.namespace, labels: this.#markLabels(release.namespace) }];
    if (createNamespace) this.#add(namespaceAt, { metadata });
    this.#release(releaseAt, { ...release, version }, install);
  }

  #release(address: string, release: any, install = true): void {
    const { mark, inState } = this.plan.inputs;
    const first = { [marks.MARK_HELM_VALUE]: inState.includes(address) ? '' : mark };
    const marked = this.modules.frozen(addresses.recordAddress(address), first);
    const values = [JSON.stringify({ ...release.values, ...marked })];
    if (install) this.#add(address, { ...release, values });
  }

  #markLabels(name: string): object {
    return { [marks.MARK_LABEL]: marks.namespaceMark(this.plan.inputs.mark, name) };
  }

  #add(address: string, attributes: Attributes): void {
    this.modules.blocks.push({ address, attributes });
  }

  #record(address: string, value: unknown): void {
    this.modules.blocks.push({ address, record: () => value });
  }
}

function urlOf({ name }: { readonly name: string }): string {
  return `https://github.com/${OWNER}/${name}`;
}
