import { ActionsSecret } from '@cdktf/provider-github/lib/actions-secret/index.js';
import { IssueLabel } from '@cdktf/provider-github/lib/issue-label/index.js';
import type { Construct } from 'constructs';
import { OwnershipRecord } from './github/ownership-record.js';
import { ManagedRepository, type RepositoryProps } from './github/managed-repository.js';
import { EACH_KEY } from './github/probe.js';
import {
  type IRepository,
  type RepositoryAttributes,
  RepositoryReference,
} from './github/repository.js';
import { fullName, type RepositoryAddress } from './github/repository-address.js';
import {
  MAIN_BRANCH,
  PROMOTED_LABEL,
  PROMOTED_LABEL_STYLE,
  PROMOTION_SECRET,
  SEED_BRANCH,
} from './layout.js';
import type { SecretValue } from './secret-value.js';

export interface GitOpsRepoProps extends RepositoryProps {
  /** The control plane that the READMEs point to. */
  readonly controlPlane: RepositoryAddress;
  /**
   * The token with which a merge is reported to the control plane. It needs Actions write there.
   * It is stored as the Actions secret `CONTROL_PLANE_TOKEN`, unless that exists, and in state.
   */
  readonly promotionToken: SecretValue;
}

/** The repository that the scheduler writes manifests to, by pull request. */
export class GitOpsRepo extends ManagedRepository {
  /** An existing GitOps repository. The reference owns nothing. */
  static fromAttributes(
    scope: Construct,
    id: string,
    attributes: RepositoryAttributes,
  ): IRepository {
    return new RepositoryReference(scope, id, attributes);
  }

  constructor(scope: Construct, id: string, props: GitOpsRepoProps) {
    super(scope, id, props, 'Manifests that the Kalypso scheduler generates for each environment');
    const values = { controlPlane: fullName(props.controlPlane), gitops: this.fullName };
    const seed = this.seeding.branch('seed_branch', { name: SEED_BRANCH, fromBranch: MAIN_BRANCH });
    this.seedFolder('main', MAIN_BRANCH, { folder: 'gitops/main', values }, [seed.address]);
    this.seedFolder('seed', seed, { folder: 'gitops/seed', values });
    this.#label();
    this.#secret(props.promotionToken);
  }

  #label(): void {
    const record = this.#record('label', 'labels', PROMOTED_LABEL);
    const label = new IssueLabel(record, 'label', {
      provider: this.provider,
      repository: this.name,
      name: EACH_KEY,
      ...PROMOTED_LABEL_STYLE,
    });
    record.own(label, { lifecycle: { ignore_changes: ['color', 'description'] } });
  }

  #secret(token: SecretValue): void {
    const record = this.#record('secret', 'actions/secrets', PROMOTION_SECRET);
    const secret = new ActionsSecret(record, 'secret', {
      provider: this.provider,
      repository: this.name,
      secretName: EACH_KEY,
      plaintextValue: token.reference,
    });
    record.own(secret);
  }

  #record(id: string, collection: string, name: string): OwnershipRecord {
    return new OwnershipRecord(this, id, {
      repository: this,
      keys: [name],
      endpoint: `/${collection}/${EACH_KEY}`,
      after: this.existsAfter,
    });
  }
}
