import type { Construct } from 'constructs';
import { ManagedRepository, type RepositoryProps } from './github/managed-repository.js';
import {
  type IRepository,
  type RepositoryAttributes,
  RepositoryReference,
} from './github/repository.js';
import { fullName, type RepositoryAddress } from './github/repository-address.js';
import { DESCRIPTIONS } from './layout.js';
import type { SecretValue } from './secret-value.js';
import { gitopsMoves } from './terraform/moves.js';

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
    super(scope, id, props, {
      purpose: DESCRIPTIONS.gitops,
      module: 'gitops',
      inputs: {
        control_plane: fullName(props.controlPlane),
        promotion_token: props.promotionToken.reference,
      },
      moves: gitopsMoves,
    });
  }
}
