import { DataGithubBranch } from '@cdktf/provider-github/lib/data-github-branch/index.js';
import type { Construct } from 'constructs';
import { fullName, type RepositoryAddress } from './github/repository-address.js';
import { ManagedRepository, type RepositoryProps } from './github/managed-repository.js';
import {
  type IRepository,
  type RepositoryAttributes,
  RepositoryReference,
} from './github/repository.js';
import { MAIN_BRANCH, SAMPLE_BRANCH, SEED_BRANCH } from './layout.js';
import { dataAddress, declare } from './terraform/logical-ids.js';
import { evaluate } from './terraform/expressions.js';

export interface ControlPlaneRepoProps extends RepositoryProps {
  /** The GitOps repository that the READMEs point to. */
  readonly gitops: RepositoryAddress;
}

/** The repository that says what runs where: templates, workloads, and a branch an environment. */
export class ControlPlaneRepo extends ManagedRepository {
  /** An existing control plane. The reference owns nothing. */
  static fromAttributes(
    scope: Construct,
    id: string,
    attributes: RepositoryAttributes,
  ): IRepository {
    return new RepositoryReference(scope, id, attributes);
  }

  constructor(scope: Construct, id: string, props: ControlPlaneRepoProps) {
    super(scope, id, props, 'Kalypso control plane: workloads, cluster types and environments');
    const values = { controlPlane: this.fullName, gitops: fullName(props.gitops) };

    // The provider has no orphan branches, so these two are cut while main holds only a README.
    const seed = this.seeding.branch('seed_branch', { name: SEED_BRANCH, fromBranch: MAIN_BRANCH });
    const sample = this.seeding.branch('sample_branch', {
      name: SAMPLE_BRANCH,
      fromBranch: MAIN_BRANCH,
    });
    const main = this.seedFolder('main', MAIN_BRANCH, { folder: 'control-plane/main', values }, [
      seed.address,
      sample.address,
    ]);
    this.seedFolder('sample', sample, { folder: 'control-plane/sample', values });
    this.seedFolder('seed', seed, {
      folder: 'control-plane/seed',
      values: { ...values, commit: this.#headOfMain(main.address) },
    });
  }

  #headOfMain(after: string): string {
    const head = declare(
      new DataGithubBranch(this, 'main_head', {
        provider: this.provider,
        repository: this.name,
        branch: MAIN_BRANCH,
      }),
      { depends_on: [after] },
    );
    // Null once a team has renamed main, long after the pin was written.
    return evaluate(`coalesce(${dataAddress(head)}.sha, "${MAIN_BRANCH}")`);
  }
}
