import { tmpdir } from 'node:os';
import { GithubProvider } from '@cdktf/provider-github/lib/provider/index.js';
import { App, TerraformStack } from 'cdktf';
import { ControlPlaneRepo, GitOpsRepo, PromotionEnvironment } from '../../../constructs/index.js';
import {
  KalypsoStack,
  type KalypsoStackProps,
  type StackRepository,
} from '../../../constructs/index.js';
import type { RepositoryAttributes } from '../../../constructs/github/repository.js';
import { MemberStack, type MemberStackProps } from '../../../constructs/member-stack.js';
import { guardLayout } from '../../../constructs/terraform/layout-guard.js';
import { LocalModules } from '../../../constructs/terraform/module-call.js';
import { useProviderRanges } from '../../../constructs/terraform/provider-ranges.js';
import { StateBackend } from '../../../constructs/terraform/state-backend.js';
import { recordRepositoryId } from '../../../constructs/github/repository-id.js';
import {
  addRunInputs,
  RUN_INPUTS,
  type RunInputs,
} from '../../../constructs/terraform/run-inputs.js';
import type { StackJson } from './workspace.js';

function newApp(inputs?: RunInputs): App {
  return new App({ outdir: tmpdir(), stackTraces: false, context: { [RUN_INPUTS]: inputs } });
}

function toJson(stack: TerraformStack): StackJson {
  stack.runAllValidations();
  return { ...(stack.toTerraform() as StackJson), files: LocalModules.of(stack).files };
}

/** The stack as Terraform JSON, made in this process. Nothing is written. */
export function synthesize(name: string, props: KalypsoStackProps, inputs?: RunInputs): StackJson {
  return toJson(new KalypsoStack(newApp(inputs), name, props));
}

export function synthesizeMember(
  name: string,
  props: MemberStackProps,
  inputs?: RunInputs,
): StackJson {
  return toJson(new MemberStack(newApp(inputs), name, props));
}

/** One environment outside the chain, on references to an installation's repositories. */
export function synthesizeEphemeral(
  name: string,
  props: KalypsoStackProps,
  environment: { readonly name: string; readonly from: string },
  inputs?: RunInputs,
): StackJson {
  const { state, writeDelayMs, allowDestroy, gitopsBaseCommit } = props;
  const stack = new TerraformStack(newApp(inputs), name);
  if (state) new StateBackend(stack, state);
  const reach = (alias: string, { owner = '', name }: StackRepository): RepositoryAttributes => ({
    owner,
    name,
    provider: new GithubProvider(stack, `github_${alias}`, { alias, owner, writeDelayMs }),
  });
  const controlPlane = ControlPlaneRepo.fromAttributes(
    stack,
    'control_plane',
    reach('control_plane', props.controlPlane),
  );
  const gitops = GitOpsRepo.fromAttributes(stack, 'gitops', reach('gitops', props.gitops));
  for (const repository of [controlPlane, gitops]) recordRepositoryId(repository);
  new PromotionEnvironment(stack, `environment_${environment.name}`, {
    name: environment.name,
    from: PromotionEnvironment.fromName(stack, 'source', environment.from),
    controlPlane,
    gitops,
    gitopsBaseCommit,
    allowDestroy,
  });
  guardLayout(stack);
  addRunInputs(stack);
  useProviderRanges(stack);
  return toJson(stack);
}
