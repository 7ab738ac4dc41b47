/** How a stack finds a kubeconfig that is named only when Terraform runs. */
import { ref, TerraformVariable, Token } from 'cdktf';
import type { Construct } from 'constructs';
import { DEFAULTS } from './defaults.js';
import type { SchedulerRelease } from './scheduler-release.js';
import { evaluate, listOf, local } from './terraform/expressions.js';
import { declare } from './terraform/logical-ids.js';
import { ModuleCall } from './terraform/module-call.js';
import { quote } from './terraform/strings.js';

/** Only providers read it, so machines may differ in it and still share a state. */
export function kubeconfigVariable(stack: Construct): string[] {
  const name = 'kubeconfig_paths';
  declare(
    new TerraformVariable(stack, name, {
      type: 'list(string)',
      description:
        'The kubeconfig files. With [], or if the default is missing, the providers read KUBE_CONFIG_PATH or KUBE_CONFIG_PATHS.',
      default: [DEFAULTS.kubeconfig],
    }),
  );
  const isDefault = `var.${name} == tolist(${listOf([DEFAULTS.kubeconfig])})`;
  const isUnset = `length(var.${name}) == 0 || (${isDefault} && !fileexists(${quote(DEFAULTS.kubeconfig)}))`;
  const paths = local(stack, 'kubeconfig', evaluate(`${isUnset} ? null : var.${name}`));
  return Token.asList(ref(paths));
}

/** Holds the Kubernetes provider back until Helm has reached the cluster through the same files. */
export function checkKubeconfig(
  stack: Construct,
  { kubernetesProvider, resource }: Pick<SchedulerRelease, 'kubernetesProvider' | 'resource'>,
): void {
  if (!kubernetesProvider) return;
  const check = new ModuleCall(stack, 'kubeconfig_check', {
    module: 'kubeconfig-check',
    providers: { helm: resource.provider },
    inputs: { context: kubernetesProvider.configContext, paths: kubernetesProvider.configPaths },
  });
  kubernetesProvider.configContext = evaluate(check.output('context'));
}
