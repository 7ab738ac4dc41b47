import { HelmProvider } from '@cdktf/provider-helm/lib/provider/index.js';
import { Release, type ReleaseConfig } from '@cdktf/provider-helm/lib/release/index.js';
import { NamespaceV1 } from '@cdktf/provider-kubernetes/lib/namespace-v1/index.js';
import { KubernetesProvider } from '@cdktf/provider-kubernetes/lib/provider/index.js';
import { Token } from 'cdktf';
import { Construct } from 'constructs';
import type { ICluster } from './cluster-connection.js';
import { DEFAULTS } from './defaults.js';
import { MARK_HELM_VALUE, MARK_LABEL, namespaceMark } from './marks.js';
import { evaluate, local } from './terraform/expressions.js';
import { frozenValue, type GuardedProps, preventDestroy } from './terraform/guards.js';
import { declare, logicalId, resourceAddress, SELF } from './terraform/logical-ids.js';
import { runInputs } from './terraform/run-inputs.js';
import { validate } from './validate.js';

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

interface InstallerProps extends GuardedProps {
  readonly cluster?: ICluster;
  readonly timeoutMinutes?: number;
}

interface Chart extends Omit<ReleaseConfig, 'values'> {
  readonly values: object;
  /** The addresses that must be applied first. */
  readonly after?: readonly string[];
}

/** Clusters and their admission controllers label and annotate objects by themselves. */
export const OTHERS_METADATA = ['metadata[0].labels', 'metadata[0].annotations'];

/** The label that proves an object ours, where the runner applies the stack. */
export function markLabels(scope: Construct, name: string): Record<string, string> | undefined {
  const inputs = runInputs(scope);
  return inputs && { [MARK_LABEL]: namespaceMark(inputs.mark, name) };
}

/** Adds marked and guarded Helm releases to a construct, with providers for its cluster. */
export class ClusterInstaller {
  readonly kubernetesProvider?: KubernetesProvider;
  readonly #helmProvider?: HelmProvider;

  constructor(
    private readonly owner: Construct,
    private readonly props: InstallerProps,
  ) {
    validate(owner, props.timeoutMinutes, (minutes) =>
      minutes > 0 ? undefined : `timeoutMinutes is ${minutes}. Use a number above 0.`,
    );
    if (!props.cluster) return;
    const alias = logicalId(owner);
    const { exec, ...connection } = props.cluster.connection;
    this.#helmProvider = new HelmProvider(owner, 'helm', {
      alias,
      kubernetes: props.cluster.connection,
    });
    this.kubernetesProvider = new KubernetesProvider(owner, 'kubernetes', {
      alias,
      ...connection,
      exec: exec && [exec],
    });
  }

  /** A release and its namespace. */
  install(id: string, options: ChartOptions, chart: Chart): Release {
    const { install = true, createNamespace = install } = options;
    const scope = new Construct(this.owner, id);
    const namespace = declare(
      new NamespaceV1(scope, 'namespace', {
        provider: this.kubernetesProvider,
        metadata: { name: chart.namespace, labels: markLabels(scope, String(chart.namespace)) },
        count: createNamespace ? undefined : 0,
      }),
      { lifecycle: { ...preventDestroy(this.props), ignore_changes: OTHERS_METADATA } },
    );
    const after = [resourceAddress(namespace), ...(chart.after ?? [])];
    return this.release(scope, { ...chart, after, count: install ? undefined : 0 });
  }

  /** A release that has the address of `scope`. */
  release(scope: Construct, { values, after, ...chart }: Chart): Release {
    const inputs = runInputs(scope);
    const minutes = this.props.timeoutMinutes ?? DEFAULTS.scheduler.timeoutMinutes;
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
    });
    return declare(release, {
      timeout: Token.isUnresolved(minutes)
        ? evaluate(`ceil(${local(scope, 'timeout_minutes', minutes)} * 60)`)
        : Math.ceil(minutes * 60),
      depends_on: after,
      lifecycle: preventDestroy(this.props),
    });
  }
}
