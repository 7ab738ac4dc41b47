import { HelmProvider } from '@cdktf/provider-helm/lib/provider/index.js';
import { Release, type ReleaseConfig } from '@cdktf/provider-helm/lib/release/index.js';
import { Annotations } from '@cdktf/provider-kubernetes/lib/annotations/index.js';
import { NamespaceV1 } from '@cdktf/provider-kubernetes/lib/namespace-v1/index.js';
import { KubernetesProvider } from '@cdktf/provider-kubernetes/lib/provider/index.js';
import { Fn, Token } from 'cdktf';
import { Construct } from 'constructs';
import type { ICluster } from './cluster-connection.js';
import { DEFAULTS } from './defaults.js';
import type { IRepository } from './github/repository.js';
import * as layout from './layout.js';
import { helmValuesProblem, namespaceProblem } from './names.js';
import type { IPromotionEnvironment } from './promotion-environment.js';
import type { SecretValue } from './secret-value.js';
import { declare, logicalId, resourceAddress, SELF } from './terraform/logical-ids.js';
import { evaluate, literalValues, local } from './terraform/expressions.js';
import { frozenValue, type GuardedProps, preventDestroy } from './terraform/guards.js';
import { validate } from './validate.js';
import { MARK_HELM_VALUE, MARK_LABEL, namespaceMark } from './marks.js';
import { runInputs } from './terraform/run-inputs.js';

const FLUX_VALUES = {
  // The chart's CRDs are templates: uninstalling would delete every Flux object in the cluster.
  crds: { annotations: { 'helm.sh/resource-policy': 'keep' } },
  helmController: { create: false },
  imageAutomationController: { create: false },
  imageReflectionController: { create: false },
  notificationController: { create: false },
};

export interface ChartOptions {
  /**
   * Whether to install the chart. Installing over an existing release fails without harm.
   * @default true
   */
  readonly install?: boolean;
  /**
   * Whether to create its namespace. Creating one that exists fails without harm.
   * @default - as `install`
   */
  readonly createNamespace?: boolean;
  /**
   * The chart's version.
   * @default - the pinned one: 1.1.2-alpha for the scheduler, 2.17.2 (Flux 2.7.5) for Flux
   */
  readonly chartVersion?: string;
  /**
   * The Helm repository, for a mirror.
   * @default - the one that its makers publish to
   */
  readonly chartRepository?: string;
}

export interface SchedulerOptions extends ChartOptions {
  /**
   * The scheduler's namespace.
   * @default 'kalypso-system'
   */
  readonly namespace?: string;
  /**
   * More Helm values for the scheduler, such as `controllerManager.replicas`.
   * @default - the chart's own
   */
  readonly values?: Readonly<Record<string, unknown>>;
  /**
   * How long each release may take to become ready.
   * @default 10
   */
  readonly timeoutMinutes?: number;
}

export interface SchedulerReleaseProps extends SchedulerOptions, GuardedProps {
  /** The repository that the scheduler syncs. */
  readonly controlPlane: IRepository;
  /**
   * The token of the scheduler and Flux. It reads the control plane and workloads, and writes
   * contents, workflows, pull requests and issues of the GitOps repository. It is stored in state.
   */
  readonly token: SecretValue;
  /**
   * The cluster to install into, through providers of this construct's own.
   * @default - the one that the stack's default Helm and Kubernetes providers reach
   */
  readonly cluster?: ICluster;
  /**
   * The environments to be declared before the scheduler starts.
   * @default - none
   */
  readonly environments?: readonly IPromotionEnvironment[];
  /**
   * Flux, which the scheduler needs at 2.7 or older.
   * @default - installed, with its source and kustomize controllers only
   */
  readonly flux?: ChartOptions;
}

/** Flux, and then the Kalypso scheduler. */
export class SchedulerRelease extends Construct {
  /** The scheduler's namespace. */
  readonly namespace: string;
  /** The scheduler's release, as an escape hatch. It has no instance when `install` is false. */
  readonly resource: Release;
  /** Flux's release, as an escape hatch. It has no instance when `flux.install` is false. */
  readonly fluxResource: Release;
  /** The Kubernetes provider made for `cluster`, when that was given. */
  readonly kubernetesProvider?: KubernetesProvider;
  readonly #helmProvider?: HelmProvider;
  readonly #props: SchedulerReleaseProps;

  constructor(scope: Construct, id: string, props: SchedulerReleaseProps) {
    super(scope, id);
    const { cluster, controlPlane, environments = [], flux = {} } = props;
    validate(this, props.namespace, namespaceProblem);
    validate(this, props.values, helmValuesProblem);
    validate(this, props.timeoutMinutes, (minutes) =>
      minutes > 0 ? undefined : `timeoutMinutes is ${minutes}. Use a number above 0.`,
    );
    this.#props = props;
    this.namespace = props.namespace ?? DEFAULTS.scheduler.namespace;
    if (cluster) {
      const alias = logicalId(this);
      const { exec, ...connection } = cluster.connection;
      this.#helmProvider = new HelmProvider(this, 'helm', {
        alias,
        kubernetes: cluster.connection,
      });
      this.kubernetesProvider = new KubernetesProvider(this, 'kubernetes', {
        alias,
        ...connection,
        exec: exec && [exec],
      });
    }

    this.fluxResource = this.#install('flux', flux, FLUX_VALUES, [], {
      name: layout.FLUX_RELEASE,
      chart: layout.FLUX_CHART,
      namespace: layout.FLUX_NAMESPACE,
      version: flux.chartVersion ?? DEFAULTS.flux.chartVersion,
      repository: flux.chartRepository ?? DEFAULTS.flux.chartRepository,
    });
    const values = {
      ...literalValues(props.values),
      controlPlaneURL: controlPlane.url,
      controlPlaneBranch: layout.MAIN_BRANCH,
    };
    const after = [
      resourceAddress(this.fluxResource),
      ...[controlPlane, ...environments].flatMap((part) => part.readyAfter),
    ];
    this.resource = this.#install(SELF, props, values, after, {
      name: layout.SCHEDULER_RELEASE,
      chart: layout.SCHEDULER_RELEASE,
      namespace: this.namespace,
      version: props.chartVersion ?? DEFAULTS.scheduler.chartVersion,
      repository: props.chartRepository ?? DEFAULTS.scheduler.chartRepository,
      // Not set_wo, which the provider drops, token and all, on the next update.
      setSensitive: [{ name: 'ghRepoToken', value: props.token.reference, type: 'string' }],
    });
    if (props.install ?? true) this.#restartOnNewToken();
  }

  #install(
    id: string,
    { install = true, createNamespace = install }: ChartOptions,
    values: object,
    after: readonly string[],
    chart: ReleaseConfig,
  ): Release {
    const scope = new Construct(this, id);
    const guard = preventDestroy(this.#props);
    const inputs = runInputs(this);
    const labels = inputs && { [MARK_LABEL]: namespaceMark(inputs.mark, String(chart.namespace)) };
    const namespace = declare(
      new NamespaceV1(scope, 'namespace', {
        provider: this.kubernetesProvider,
        metadata: { name: chart.namespace, labels },
        count: createNamespace ? undefined : 0,
      }),
      // Clusters and their admission controllers label namespaces by themselves.
      {
        lifecycle: { ...guard, ignore_changes: ['metadata[0].labels', 'metadata[0].annotations'] },
      },
    );
    const minutes = this.#props.timeoutMinutes ?? DEFAULTS.scheduler.timeoutMinutes;
    // Only a first install gets the mark, because a new value would upgrade an existing release.
    const isNew = inputs && !inputs.inState.includes(`helm_release.${logicalId(scope)}`);
    const mark = frozenValue(scope, 'mark', { [MARK_HELM_VALUE]: isNew ? inputs.mark : '' });
    const marked = `{ for key, value in ${resourceAddress(mark)}.input : key => value if value != "" }`;
    const release = new Release(scope, SELF, {
      ...chart,
      provider: this.#helmProvider,
      values: [evaluate(`jsonencode(merge(${local(scope, 'values', values)}, ${marked}))`)],
      // A failed first install would otherwise stay outside state and block the next one.
      atomic: true,
      maxHistory: 10,
      count: install ? undefined : 0,
    });
    return declare(release, {
      timeout: Token.isUnresolved(minutes)
        ? evaluate(`ceil(${local(scope, 'timeout_minutes', minutes)} * 60)`)
        : Math.ceil(minutes * 60),
      depends_on: [resourceAddress(namespace), ...after],
      lifecycle: guard,
    });
  }

  /** The scheduler reads its token once, at start. */
  #restartOnNewToken(): void {
    declare(
      new Annotations(this, 'restart', {
        provider: this.kubernetesProvider,
        apiVersion: 'apps/v1',
        kind: 'Deployment',
        metadata: { name: layout.SCHEDULER_DEPLOYMENT, namespace: this.namespace },
        templateAnnotations: {
          'kalypso-bootstrap/token-digest': Fn.sha256(this.#props.token.reference),
        },
        fieldManager: 'kalypso-bootstrap',
      }),
      { depends_on: [resourceAddress(this.resource)] },
    );
  }
}
