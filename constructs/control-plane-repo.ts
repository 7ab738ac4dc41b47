import type { Construct } from 'constructs';
import { fullName, type RepositoryAddress } from './github/repository-address.js';
import { ManagedRepository, type RepositoryProps } from './github/managed-repository.js';
import {
  type IRepository,
  type RepositoryAttributes,
  RepositoryReference,
} from './github/repository.js';
import { DESCRIPTIONS } from './layout.js';
import { literal } from './terraform/expressions.js';
import { controlPlaneMoves } from './terraform/moves.js';

export interface ControlPlaneRepoProps extends RepositoryProps {
  /** The GitOps repository that the READMEs point to. */
  readonly gitops: RepositoryAddress;
  /**
   * Where a workflow gets this program, as `npm install` takes it. It previews each pull request.
   * @default - there is no such workflow
   */
  readonly ciPackage?: string;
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
    super(scope, id, props, {
      purpose: DESCRIPTIONS.controlPlane,
      module: 'control-plane',
      inputs: {
        gitops: fullName(props.gitops),
        ...(props.ciPackage && { ci_package: literal(props.ciPackage) }),
      },
      moves: controlPlaneMoves,
    });
  }
}
