import { DataGithubUser } from '@cdktf/provider-github/lib/data-github-user/index.js';
import { GithubProvider } from '@cdktf/provider-github/lib/provider/index.js';
import { TerraformStack } from 'cdktf';
import type { Construct } from 'constructs';
import type { ICluster } from './cluster-connection.js';
import { recordRepositoryId } from './github/repository-id.js';
import { type IRepository, RepositoryReference } from './github/repository.js';
import { renderHcl } from './hcl/render.js';
import { KalypsoCluster } from './kalypso-cluster.js';
import type { KalypsoStackProps } from './kalypso-stack-props.js';
import { checkKubeconfig } from './kubeconfig-lookup.js';
import { MemberCluster, type MemberClusterProps } from './member-cluster.js';
import { SecretValue } from './secret-value.js';
import { addAzureProvider, addContext, guardCluster } from './stack-cluster.js';
import { declare } from './terraform/logical-ids.js';
import { TERRAFORM_RANGE, useProviderRanges } from './terraform/provider-ranges.js';
import { addRunInputs } from './terraform/run-inputs.js';
import { StateBackend } from './terraform/state-backend.js';

export type MemberStackProps = Omit<MemberClusterProps, 'cluster' | 'gitops' | 'token'> &
  Pick<KalypsoStackProps, 'cluster' | 'gitops' | 'state' | 'writeDelayMs'>;

/** One member with a state of its own, because a cluster that is out of reach fails every plan. */
export class MemberStack extends TerraformStack {
  readonly cluster: ICluster;

  constructor(scope: Construct, id: string, props: MemberStackProps) {
    super(scope, id);
    const { cluster, state } = props;
    if (state) new StateBackend(this, state);
    if ('kubeContext' in cluster) this.cluster = addContext(this, cluster);
    else {
      addAzureProvider(this, cluster);
      this.cluster = KalypsoCluster.fromAks(this, 'cluster', cluster);
    }
    const member = new MemberCluster(this, 'member', {
      ...props,
      cluster: this.cluster,
      gitops: this.#addGitOps(props),
      token: SecretValue.fromVariable(
        this,
        'member_token',
        "GitHub token with which the member reads manifests and reports its health. Never the scheduler's.",
      ),
    });
    if ('kubeContext' in cluster && !cluster.kubeconfigPaths) checkKubeconfig(this, member);
    guardCluster(this, props, member.kubernetesProvider);
    addRunInputs(this);
    this.addOverride('terraform.required_version', TERRAFORM_RANGE);
    useProviderRanges(this);
  }

  override toHclTerraform(): Record<string, unknown> {
    return renderHcl(this);
  }

  #addGitOps({ gitops: { owner, name }, writeDelayMs }: MemberStackProps): IRepository {
    const alias = 'gitops';
    const provider = new GithubProvider(this, `github_${alias}`, { alias, owner, writeDelayMs });
    const repository = new RepositoryReference(this, alias, {
      owner:
        owner ?? declare(new DataGithubUser(this, 'token_owner', { provider, username: '' })).login,
      name,
      provider,
    });
    recordRepositoryId(repository);
    return repository;
  }
}
