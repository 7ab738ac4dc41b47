import { MemberStack } from '../../../constructs/member-stack.js';
import type { Files } from '../../../constructs/terraform/module-files.js';
import { clusterAccess, fileList, stateAccess } from '../../bootstrap/files/export/readme.js';
import {
  type Format,
  moduleFiles,
  newApp,
  portable,
  rootModule,
} from '../../bootstrap/files/export/root-module.js';
import type { Subject } from '../../bootstrap/files/export/subjects.js';
import type { Config, LoadedConfig } from '../../config/load.js';
import type { Member } from '../../config/members.js';
import { memberCluster, memberStackProps, stackProps } from '../../config/stack-props.js';
import { memberStateOf } from '../../config/state-location.js';

const POINTER =
  ' Each member cluster is a root module of its own in `members/`, to be applied after this one.';

/** The member's stack refers to the GitOps repository only to register there. */
const MEMBER_SUBJECT = {
  name: 'member',
  purpose: 'Flux, the Secrets, the root syncs with their reports, and the registration.',
  constructs: ['member', 'gitops'],
};

/** Every file of an installation's root module, and of each member's in `members/<name>`. */
export function rootModules(loaded: LoadedConfig, format: Format): Files {
  const { members } = loaded.config;
  return new Map([
    ...rootModule(loaded, format, members.length > 0 ? POINTER : ''),
    ...members.flatMap((member) => memberModule(loaded, member, format)),
  ]);
}

function memberModule(loaded: LoadedConfig, member: Member, format: Format): [string, string][] {
  const { config } = loaded;
  const state = portable(memberStateOf(loaded, member.name));
  const props = { ...stackProps(config, memberCluster(config, member)), state };
  const id = `member-${member.name}-of-${config.name}`;
  const stack = new MemberStack(newApp(), id, memberStackProps(config, member, props));
  const page = (subjects: Subject[]): string =>
    memberReadme(config, member, state.backend, fileList(format, subjects));
  return moduleFiles(stack, format, page, MEMBER_SUBJECT).map(([file, text]) => [
    `members/${member.name}/${file}`,
    text,
  ]);
}

function memberReadme(config: Config, member: Member, backend: string, files: string): string {
  const { name } = member;
  const file = `<the configuration's folder>/.kalypso/${config.name}/members/${name}/terraform.tfstate`;
  return `# Member \`${name}\` of \`${config.name}\`

A root module that attaches one cluster to the installation [two folders up](../../README.md). It has its own state, so that a cluster which is out of reach blocks no other. It is generated with that module, and edits are overwritten.

## Apply

\`\`\`sh
export GITHUB_TOKEN=...         # writes one Actions variable of the GitOps repository
export TF_VAR_member_token=...  # for this cluster; never the scheduler's
terraform init
terraform apply
\`\`\`

${clusterAccess(memberCluster(config, member))}

If the cluster has Flux or the Secret \`gh-repo-secret\` already, the apply fails and overwrites nothing. Then set \`flux: { install: false }\` or \`createSecret: false\` for this member, and export again. \`terraform destroy\` is refused; use \`kalypso-bootstrap member remove ${name}\`, which keeps the workloads.

## State

State holds the member's token${member.kubeContext ? '' : " and the cluster's credentials"} in clear. ${stateAccess(config, backend, file)}

## What to review

${files}
- \`modules/member/chart\`: The Helm chart of the root syncs. They apply the GitOps branches as a cluster administrator.
`;
}
