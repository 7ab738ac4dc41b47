import type { Config } from '../config/load.js';
import { FORMATS } from './formats.js';
import type { Subject } from './subjects.js';

/** The page for whoever reviews and applies the module, and may never have run this tool. */
export function readme(
  config: Config,
  format: keyof typeof FORMATS,
  subjects: readonly Subject[],
): string {
  const files = subjects.map(
    ({ name, purpose }) => `- \`${name}${FORMATS[format].ending}\`: ${purpose}`,
  );
  return `# Kalypso installation \`${config.name}\`

A root module for Terraform or OpenTofu, 1.7 or later. It sets up a [Kalypso](https://github.com/microsoft/kalypso-scheduler) control plane: two GitHub repositories, the promotion environments, Flux and the scheduler.

It is generated, and edits are overwritten. Change the configuration (\`kalypso.yaml\`), then run \`kalypso-bootstrap export --format ${format} --out <this folder>\`. Run \`terraform init\` again after each export. With \`--check\`, the export fails when this copy is stale. Files that you add here are left alone.

## Apply

\`\`\`sh
export GITHUB_TOKEN=...            # classic, with the scopes repo and workflow
export TF_VAR_scheduler_token=...  # for Flux and the scheduler
export TF_VAR_promotion_token=...  # for the GitOps repository's workflow
terraform init
terraform apply
\`\`\`

${clusterAccess(config)} Leave \`GITHUB_OWNER\` and \`GITHUB_ORGANIZATION\` unset: they override the owner.

Give the same two \`TF_VAR_\` tokens each time, since another value rotates the stored one. \`terraform destroy\` is refused; use \`kalypso-bootstrap destroy\`.

## State

State holds those two tokens${config.cluster.kubeContext ? '' : " and the cluster's credentials"} in clear. ${state(config)}

## What to review

The root module holds everything that is particular to this installation:

${files.join('\n')}

\`modules/\` is the same for every installation, and changes only with a release of \`kalypso-bootstrap\` or when a setting needs another module. Each module starts with a comment on why it exists. Read them once, in this order:

1. \`ownership\`. The GitHub provider adopts or overwrites what it finds. So each resource is probed while planning, the first answer is recorded in state, and the resource is made only if it was absent.
2. \`seeded-branch\`, \`seeded-files\` and \`variable\`, which put that in front of one resource each. Starter files are in \`seeded-files/templates\`. Those under \`.github\` are workflows that will run in your repositories.
3. \`control-plane\`, \`gitops\` and \`environment\`, which say what is written and in which order. Branches and files are written once, and are the team's from then on.

In a change to this folder, look for:

- \`prevent_destroy = false\`, which an export never writes.
- An environment that leaves \`environments.tf\`. Use \`kalypso-bootstrap env remove\` first.
- Another repository name, cluster, chart version or chart repository.
- A plan that deletes anything other than an ownership record or a promotion link.

## After a failed run

Apply again. If the plan then fails with "This would overwrite what someone made after a failed run", a secret, label or GitHub environment has appeared that the failed run was about to create. To leave it to whoever made it, replace its ownership record, which \`terraform state list\` shows beside the others:

\`\`\`sh
terraform apply -replace='module.gitops_contents.module.token_ownership.terraform_data.record["CONTROL_PLANE_TOKEN"]'
\`\`\`

The label's record is in \`promoted_ownership\`, and a GitHub environment's in \`settings_ownership\`. To have Terraform make the resource after all, delete it on GitHub.
`;
}

function clusterAccess({ cluster }: Config): string {
  if (cluster.kubeContext) {
    return `The context \`${cluster.kubeContext}\` is looked for in the files of the variable \`kubeconfig_paths\`, by default \`~/.kube/config\`. Without that file, the providers read \`KUBE_CONFIG_PATH\` or \`KUBE_CONFIG_PATHS\`. To use one of those although the file exists, also set \`TF_VAR_kubeconfig_paths='[]'\`, or the two providers may reach different clusters.`;
  }
  const subscription = cluster.subscriptionId ? '' : ', and set `ARM_SUBSCRIPTION_ID`';
  const kubelogin = cluster.auth === 'entra' ? ' The cluster needs `kubelogin` on `PATH`.' : '';
  return `Sign in to Azure with \`az login\` or the \`ARM_*\` variables${subscription}.${kubelogin}`;
}

function state({ name, cluster, state: { backend, config } }: Config): string {
  if (backend === 'kubernetes') {
    return `It is kept in the \`kubernetes\` backend, which this module and \`kalypso-bootstrap\` share, so they can take turns. Unless the backend's settings say how to reach that cluster, tell \`init\`, because the \`KUBE_*\` variables would redirect the providers too:

\`\`\`sh
terraform init -backend-config="config_path=$HOME/.kube/config" -backend-config="config_context=${cluster.kubeContext ?? '<context>'}"
\`\`\``;
  }
  if (backend !== 'local') {
    return `It is kept in the \`${backend}\` backend, whose credentials come from the environment. This module and \`kalypso-bootstrap\` share it and can take turns.`;
  }
  const file =
    'path' in config
      ? '<the file that state.config.path names>'
      : `<the configuration's folder>/.kalypso/${name}/terraform.tfstate`;
  return `It is local, and this module names no path, so a plain \`terraform init\` starts from an empty state here. To share the state of \`kalypso-bootstrap\`, point at it instead:

\`\`\`sh
terraform init -backend-config="path=${file}"
\`\`\`

A team is better served by a remote backend: set \`state\` in the configuration, let \`kalypso-bootstrap up\` move the state there, and export again.`;
}
