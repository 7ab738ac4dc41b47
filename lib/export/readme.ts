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

It is generated, and edits are overwritten. Change the configuration (\`kalypso.yaml\`), then run \`kalypso-bootstrap export --format ${format} --out <this folder>\`. With \`--check\`, that command fails when this copy is stale. Files that you add here are left alone.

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

## Files

${files.join('\n')}
- \`files/\`: The starter files, in a folder for each \`github_repository_file\` resource.

The GitHub provider adopts or overwrites what it finds, so each resource on GitHub is made in three steps. A data source finds out whether it exists, a \`terraform_data\` named \`…_claim\` remembers the first answer, and the resource is made only for what was absent. Starter files and branches are written once and are the team's from then on.
`;
}

function clusterAccess({ cluster }: Config): string {
  if (cluster.kubeContext) {
    return `The context \`${cluster.kubeContext}\` is looked for in \`~/.kube/config\`; name other files in the variable \`kubeconfig_paths\`.`;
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
