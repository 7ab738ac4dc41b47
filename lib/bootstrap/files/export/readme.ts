import type { Config } from '../../../config/load.js';
import type { StackCluster } from '../../../config/stack-props.js';
import { FORMATS } from './formats.js';
import type { Subject } from './subjects.js';

/** The page for whoever reviews and applies the module, and may never have run this tool. `note` ends its first paragraph. */
export function readme(
  config: Config,
  format: keyof typeof FORMATS,
  subjects: readonly Subject[],
  note: string,
): string {
  return `# Kalypso installation \`${config.name}\`

A root module for Terraform or OpenTofu, 1.7 or later. It sets up a [Kalypso](https://github.com/microsoft/kalypso-scheduler) control plane: two GitHub repositories, the promotion environments, Flux and the scheduler.${note}

It is generated, and edits are overwritten. Change the configuration (\`kalypso.yaml\`), then run \`kalypso-bootstrap export --format ${format} --out <this folder>\`. Run \`terraform init\` again after each export. With \`--check\`, the export fails when this copy is stale. Files that you add here are left alone.

## Apply

\`\`\`sh
export GITHUB_TOKEN=...            # classic, with the scopes repo and workflow
export TF_VAR_scheduler_token=...  # for Flux and the scheduler
export TF_VAR_promotion_token=...  # for the GitOps repository's workflow
terraform init
terraform apply
\`\`\`

${clusterAccess(config.cluster)} Leave \`GITHUB_OWNER\` and \`GITHUB_ORGANIZATION\` unset: they override the owner.

Give the same two \`TF_VAR_\` tokens each time, since another value rotates the stored one. \`terraform destroy\` is refused; use \`kalypso-bootstrap destroy\`.

## State

State holds those two tokens${config.cluster.kubeContext ? '' : " and the cluster's credentials"} in clear. ${stateAccess(config, config.state.backend, localFile(config))}

## What to review

The root module holds everything that is particular to this installation:

${fileList(format, subjects)}

Three values there may look odd. The \`uuid()\` is this installation's mark, which \`kalypso-bootstrap\` puts on what it creates as proof of ownership. A Helm release's mark is empty unless \`kalypso-bootstrap\` itself installs the release. And \`terraform_data.layout\` holds nothing: its provider alias makes any release from before the modules refuse this state.

\`modules/\` is the same for every installation, and changes only with a release of \`kalypso-bootstrap\` or when a setting needs another module. Each module starts with a comment on why it exists. Read them once, in this order:

1. \`ownership\`. The GitHub provider adopts or overwrites what it finds. So each resource is probed while planning, the first answer is kept in state as its *ownership record*, and the resource is made only if it was absent. \`inventory\` saves most probes by listing a repository once.
2. \`seeded-branch\`, \`seeded-files\`, \`variable\` and \`link\`, which put that in front of one resource each. *Seeding* is writing the starter branches and files, once. They are in \`seeded-files/templates\`, and those under \`.github\` are workflows that will run in your repositories.
3. \`repository\`, \`control-plane\`, \`gitops\` and \`environment\`, which say what is written and in which order. Each seeding ends with a *marker*, a variable named \`KALYPSO_SEEDED_…\`. From then on the branches and files are the team's. \`reviewed-environment\`, if it is there, differs from \`environment\` only in \`settings.tf\`. \`starting-point\` picks the commit that an added environment starts from.
4. \`stale-record-check\` and \`kubeconfig-check\`, which create nothing and only fail an unsafe plan.

In a change to this folder, look for:

- \`prevent_destroy = false\`, which an export never writes.
- An environment that leaves \`environments.tf\`. Use \`kalypso-bootstrap env remove\` first.
- Another repository name, cluster, chart version or chart repository.
- A plan that deletes anything other than an ownership record or a promotion link.

## After a failed run

Apply again. If someone has since made a resource that the failed run was about to create, Terraform stops and overwrites nothing:

- For a secret, label or GitHub environment, the plan fails with "Invalid count argument" on a line that says "This would overwrite what someone made after a failed run".
- For a branch, file or variable, its create fails. A branch's error names \`kalypso/refusing-to-adopt-a-branch-that-someone-else-made\`.

First look for the resource in \`terraform state list\`. If it is there, it is ours: keep its record, and apply once with the previous promotion token. If it is not, leave it to whoever made it by replacing its ownership record, which the list shows in a module beside it:

\`\`\`sh
terraform apply -replace='module.gitops_contents.module.token_ownership.terraform_data.record["CONTROL_PLANE_TOKEN"]'
terraform apply -replace='module.gitops_contents.module.promoted_ownership.terraform_data.record["promoted"]'
terraform apply -replace='module.environment_<name>.module.settings_ownership.terraform_data.record["<name>"]'
\`\`\`

That plan must destroy nothing but the record. To have Terraform make the resource after all, delete it on GitHub instead.
`;
}

export function fileList(format: keyof typeof FORMATS, subjects: readonly Subject[]): string {
  const { ending } = FORMATS[format];
  return subjects.map(({ name, purpose }) => `- \`${name}${ending}\`: ${purpose}`).join('\n');
}

function localFile({ name, state: { config } }: Config): string {
  return 'path' in config
    ? '<the file that state.config.path names>'
    : `<the configuration's folder>/.kalypso/${name}/terraform.tfstate`;
}

export function clusterAccess(cluster: StackCluster): string {
  if (cluster.kubeContext) {
    return `The context \`${cluster.kubeContext}\` is looked for in the files of the variable \`kubeconfig_paths\`, by default \`~/.kube/config\`. Without that file, the providers read \`KUBE_CONFIG_PATH\` or \`KUBE_CONFIG_PATHS\`. To use one of those although the file exists, also set \`TF_VAR_kubeconfig_paths='[]'\`, or the plan fails. Set only one of the two.`;
  }
  const subscription = cluster.subscriptionId ? '' : ', and set `ARM_SUBSCRIPTION_ID`';
  const kubelogin = cluster.auth === 'entra' ? ' The cluster needs `kubelogin` on `PATH`.' : '';
  return `Sign in to Azure with \`az login\` or the \`ARM_*\` variables${subscription}.${kubelogin}`;
}

export function stateAccess({ cluster }: Config, backend: string, file: string): string {
  if (backend === 'kubernetes') {
    return `It is kept in the \`kubernetes\` backend, which this module and \`kalypso-bootstrap\` share, so they can take turns. Unless the backend's settings say how to reach that cluster, tell \`init\`, because the \`KUBE_*\` variables would redirect the providers too:

\`\`\`sh
terraform init -backend-config="config_path=$HOME/.kube/config" -backend-config="config_context=${cluster.kubeContext ?? '<context>'}"
\`\`\``;
  }
  if (backend !== 'local') {
    return `It is kept in the \`${backend}\` backend, whose credentials come from the environment. This module and \`kalypso-bootstrap\` share it and can take turns.`;
  }
  return `It is local, and this module names no path, so a plain \`terraform init\` starts from an empty state here. To share the state of \`kalypso-bootstrap\`, point at it instead:

\`\`\`sh
terraform init -backend-config="path=${file}"
\`\`\`

A team is better served by a remote backend: set \`state\` in the configuration, let \`kalypso-bootstrap up\` move the state there, and export again.`;
}
