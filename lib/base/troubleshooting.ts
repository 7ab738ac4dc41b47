import type { ErrorCode } from './errors.js';
import type { WarningCode } from './io.js';

/** What a code means, and what to do. The message that comes with it names the particulars. */
export type Advice = readonly [meaning: string, action: string];

const AGAIN = 'then run it again';

export const ERROR_ADVICE: Readonly<Record<ErrorCode, Advice>> = {
  USAGE: ['A command, flag or argument is wrong.', 'See `--help` of the command.'],
  CONFIG_UNREADABLE: [
    'The configuration file cannot be read, parsed or saved.',
    'Correct the named line, or the path.',
  ],
  CONFIG_INVALID: [
    'A setting has a wrong key, type or value.',
    'Correct it where the message says it was given.',
  ],
  CONFIG_MISSING: [
    'No cluster or repository is chosen, and nobody can be asked.',
    'Add the named flags, or run `init` on a terminal.',
  ],
  EXPORT_CONFLICT: [
    "The export or the manual would overwrite a file that is someone else's.",
    'Move the file, or pick another `--out`.',
  ],
  TOOL_MISSING: [
    'Terraform, `az` or `kubelogin` is not on `PATH`.',
    'Run the install command that is shown.',
  ],
  TOOL_TOO_OLD: [
    'Terraform or OpenTofu is too old.',
    'Upgrade it, or name another in `TERRAFORM_BINARY_NAME`.',
  ],
  CREDENTIAL_MISSING: [
    'A GitHub token is missing, or the main one has too many rights to be stored in its place.',
    'Set the named variable. To store the main token anyway, add `--store-main-token`.',
  ],
  SERVICE_UNAVAILABLE: [
    'A check got no answer, which never counts as a pass.',
    `Mend the cause that the message names, ${AGAIN}.`,
  ],
  GITHUB_TOKEN_INVALID: [
    'A token is mistyped, revoked or expired, too short-lived to store, or shared between a member and the control plane.',
    'Set a new one.',
  ],
  GITHUB_TOKEN_SCOPE: [
    'A classic token lacks `repo` or `workflow`.',
    'Add the scope, or run `gh auth refresh --scopes workflow`.',
  ],
  GITHUB_SSO_REQUIRED: [
    'The organization uses SAML single sign-on, and a token is not authorized for it.',
    'Open the link that is shown.',
  ],
  GITHUB_OWNER_UNUSABLE: [
    'The organization does not exist, or will not let you create repositories.',
    'Correct `--org`, or bring two empty repositories with `--seed-empty`.',
  ],
  GITHUB_RATE_LIMIT_LOW: [
    'The token has too few calls left for a run.',
    'Wait until the time shown.',
  ],
  GITHUB_PLAN_INSUFFICIENT: [
    'The GitHub plan does not enforce reviewers in a private repository.',
    'Remove `reviewers` and protect the GitOps branch instead.',
  ],
  REVIEWERS_UNENFORCEABLE: [
    'A reviewer has no access to the control plane, or the GitHub environment was there before.',
    'Give that access. For an earlier environment, set its reviewers on GitHub instead.',
  ],
  ACTIONS_DISABLED: [
    'GitHub Actions is off or a workflow is disabled, or a policy forbids an action that it uses.',
    'Change the setting at the link shown.',
  ],
  AZURE_ROLE_INSUFFICIENT: [
    'This sign-in may not create the cluster.',
    'Ask for the Contributor role on the subscription, or on an existing resource group.',
  ],
  CLUSTER_UNSUPPORTED: ['The cluster is AKS Automatic.', 'Use an AKS cluster of the Base SKU.'],
  BRANCH_PROTECTED: [
    'A rule forbids a write that adding or removing an environment needs.',
    'Let the token bypass it for one run.',
  ],
  REPOSITORY_NOT_FOUND: [
    'A repository does not exist, or the token cannot see it.',
    'Correct its address, or grant access.',
  ],
  REPOSITORY_EMPTY: ['A brought repository has no commits.', 'Add `--seed-empty` to fill it.'],
  REPOSITORY_READ_ONLY: [
    'A token cannot write where it must, or the repository is archived.',
    'Grant write access, unarchive it, or bring a fork.',
  ],
  REPOSITORY_CHANGED: [
    'A repository was renamed, on GitHub or in the file, or its name now means another.',
    'Restore the name, or start another installation with `--name`.',
  ],
  CONTROL_PLANE_INVALID: [
    'The control plane has a fault that stops the scheduler.',
    'Make the edit shown. `validate` lists them all.',
  ],
  GITOPS_MISMATCH: [
    'A branch of the control plane sends manifests to the wrong GitOps repository or branch.',
    'Edit `gitops-repo.yaml` as shown, or bring that repository.',
  ],
  GITOPS_CONTENT_AT_RISK: [
    "The scheduler would close people's pull requests or delete foreign folders.",
    'Merge or move them, or add `--allow-destroy`.',
  ],
  AZURE_LOGIN_FAILED: [
    'Azure refuses the sign-in, or `AZURE_TOKEN` is unfit.',
    'Run `az login`, or set new credentials.',
  ],
  AZURE_SUBSCRIPTION_UNUSABLE: [
    'The subscription is not chosen, not visible or disabled.',
    'Set `ARM_SUBSCRIPTION_ID`.',
  ],
  AZURE_REGION_UNKNOWN: ['The subscription has no such region.', 'Correct `--location`.'],
  AZURE_SIZE_UNAVAILABLE: [
    'The subscription may not use the VM size, or has no quota for it.',
    'Use the `--node-size` that is offered.',
  ],
  KUBECONFIG_UNUSABLE: [
    'A kubeconfig file or entry is broken, or its login plugin failed.',
    'Correct the named entry, until `kubectl` works with it.',
  ],
  CLUSTER_NOT_FOUND: [
    'There is no such AKS cluster or kubeconfig context.',
    'Correct the name, or add `--create-cluster`.',
  ],
  CLUSTER_NOT_RUNNING: [
    'The AKS cluster is stopped, failed or busy.',
    'Run the `az aks` command shown, or wait.',
  ],
  CLUSTER_UNREACHABLE: [
    'Its API server does not answer.',
    'Run from its network, or add this address to its authorized ranges.',
  ],
  CLUSTER_TOO_OLD: [
    'Its Kubernetes is too old for the pinned Flux, or for a member.',
    'Upgrade it.',
  ],
  CLUSTER_FORBIDDEN: [
    'The credentials do not administer the cluster.',
    'Sign in as a cluster administrator.',
  ],
  CLUSTER_CHANGED: [
    'The settings lead to another cluster than the state describes.',
    'Restore them, or move on with `up --allow-destroy`.',
  ],
  ENVIRONMENT_TAKEN: [
    "The environment's name is in use by a branch or another state.",
    'Pick another, or remove that one where it was added.',
  ],
  MEMBER_TAKEN: [
    "A member's name, or its environment and cluster type on that cluster, is someone else's.",
    'Pick another name or cluster type, or remove what the message names.',
  ],
  ENVIRONMENT_IN_USE: [
    'A member still serves an environment that is to be removed.',
    'Take the environment from it with `member add`, or run `member remove`.',
  ],
  WORKLOAD_UNUSABLE: [
    '`workload add` or `workload release` found no version or manifests that a member could fetch and build.',
    'Correct what the message names, or give another tag, commit, `--path` or `--branch`.',
  ],
  PROPOSAL_CONFLICT: [
    "A pull request cannot be proposed without overwriting someone's work.",
    'Merge, close or rename what the message names.',
  ],
  NAMESPACE_TAKEN: [
    "An environment's namespace or Flux name is someone else's, or one is being deleted.",
    'Pick another name, or wait.',
  ],
  FLUX_INCOMPATIBLE: [
    "The cluster's Flux is of another version, restricted, incomplete or half installed.",
    'Use Flux 2.7, or a cluster with none. A member needs 2.5 or later, with notification-controller.',
  ],
  SCHEDULER_CONFLICT: [
    "The cluster's scheduler syncs another control plane.",
    'Use another cluster, or bring that control plane.',
  ],
  CHART_UNAVAILABLE: [
    'A chart cannot be fetched at that version.',
    'Check the network, or set `chartRepository` to a mirror.',
  ],
  DESTROY_REFUSED: [
    'The settings would delete or replace something that holds data.',
    'Undo the edit, use `env remove`, or add `--allow-destroy`.',
  ],
  NOT_CONFIRMED: [
    'The answer was no, nobody was there to give one, or the plan changed after the first write.',
    'Run it again, unattended with `--yes`. If the plan takes away what you did not mean to, `kalypso.yaml` is stale.',
  ],
  NO_STATE: [
    'There is no state, so nothing is known to be ours.',
    'Run where the installation was made, or correct `state`.',
  ],
  STATE_MOVED: [
    '`state` names another place than the last run used.',
    'Run `up` to move it, or undo the edit.',
  ],
  NOTHING_TO_ROLL_BACK: [
    'The last run did not fail, or the state has changed since.',
    'Use `destroy` or `env remove`.',
  ],
  STATE_LOCKED: [
    'Another run holds the state.',
    'Wait with `--lock-timeout`, or if it is dead, run the `unlock` shown.',
  ],
  STATE_UNREADABLE: [
    'The state or the run record is damaged.',
    'Restore it from the backup that is named.',
  ],
  FILE_UNWRITABLE: [
    'A file cannot be written, or the disk is full.',
    'Make it writable, or work in another folder.',
  ],
  PROVIDERS_UNAVAILABLE: [
    'Terraform cannot install its providers.',
    `Check the way to the registry or your mirror, ${AGAIN}.`,
  ],
  GITHUB_DENIED: [
    'GitHub refused a write.',
    `Use a token that administers both repositories, ${AGAIN}.`,
  ],
  GITHUB_RATE_LIMITED: ['GitHub kept limiting requests.', `Wait a few minutes, ${AGAIN}.`],
  GITHUB_NOT_FOUND: [
    'GitHub answered 404, as it does when a token lacks a right.',
    `Check the token for the \`workflow\` scope, ${AGAIN}.`,
  ],
  GITHUB_CONFLICT: [
    'Something of that name appeared, or a rule forbade a write.',
    `Look at the repository, ${AGAIN}.`,
  ],
  GITHUB_UNAVAILABLE: ['GitHub failed, also on two retries.', `See githubstatus.com, ${AGAIN}.`],
  AZURE_QUOTA_EXCEEDED: [
    'The cluster would exceed the vCPU quota.',
    'Raise the quota, or lower `--node-count`.',
  ],
  AZURE_NO_CAPACITY: [
    'The region cannot provide that VM size now.',
    'Pick another `--node-size`, or roll back and pick another region.',
  ],
  AZURE_DENIED: [
    'A role or policy forbids the change.',
    `Sign in as a Contributor or meet the policy, ${AGAIN}.`,
  ],
  AZURE_PROVIDER_UNREGISTERED: [
    'The subscription is not registered for AKS.',
    'Run the `az provider register` shown.',
  ],
  AZURE_CONFLICT: [
    'Someone created the group or cluster during the run.',
    'Run it again, which brings it as it is.',
  ],
  HELM_NOT_READY: [
    "A release's pods did not start in time.",
    'Read the events of the cluster, or raise `scheduler.timeoutMinutes`.',
  ],
  HELM_RELEASE_STUCK: [
    'A release of that name is being installed.',
    `Make sure that nobody else is at it, ${AGAIN}.`,
  ],
  NETWORK_FAILED: [
    'A request failed, also on retries.',
    `Check the network and \`HTTPS_PROXY\`, ${AGAIN}.`,
  ],
  TERRAFORM_FAILED: [
    'Terraform failed in a way that has no code of its own.',
    'Read its text. `--verbose` shows all of it.',
  ],
  REMOVAL_INCOMPLETE: [
    'Some resources could not be deleted or restored, and are listed.',
    `Follow the message. Mostly that is to mend the cause (a repository needs \`delete_repo\`), ${AGAIN}.`,
  ],
  EXPORT_STALE: [
    'The committed Terraform differs from the configuration.',
    'Export again and commit.',
  ],
  UNEXPECTED: ['A fault of this program or of the machine.', 'Run with `--verbose` and report it.'],
  UNHEALTHY: [
    "It is installed, but a link is broken. The message is the controller's own.",
    'Follow the advice given, and watch with `status`.',
  ],
  INTERRUPTED: ['The run was stopped, and left no lock.', 'Run it again, or `rollback`.'],
};

export const WARNING_ADVICE: Readonly<Record<WarningCode, Advice>> = {
  CONFIG_IGNORED: ['Part of the configuration has no effect.', 'Remove it.'],
  TOOL_SUGGESTED: [
    '`kubectl` or `git` is missing. Your next steps need both, and some kubeconfig contexts need `kubectl`.',
    'Install it.',
  ],
  TOKEN_STANDS_IN: [
    'The main token will be stored in the cluster or a repository.',
    'Set the narrower token and run `up`.',
  ],
  TOKEN_NOT_COMPARED: [
    "A member's state cannot be read, so a new token was not compared with that member's.",
    'Make sure that the two differ.',
  ],
  TOKEN_NOT_STORED: [
    'A token is set, but a brought scheduler or secret keeps its own.',
    'Rotate it there, before you revoke the old one.',
  ],
  PULL_REQUEST_UNKNOWN: [
    'The installation is verified, but its pull requests could not be read.',
    'Run `status`.',
  ],
  TOKEN_CANNOT_DELETE: [
    'A classic token lacks `delete_repo`, so it cannot delete a repository.',
    'For `rollback` or `destroy --delete-repos`, use another token that has it. Do not add it to a stored one.',
  ],
  TOKEN_EXPIRES: ['A stored token expires within two weeks.', 'Set a new one and run `up`.'],
  TOKEN_TOO_BROAD: [
    'A stored token has more rights than its job needs.',
    'Set a token with only the rights shown, run `up`, and revoke the old one.',
  ],
  TOKEN_UNUSABLE: ["GitHub refuses the scheduler's token.", 'Set a new one and run `up`.'],
  STATE_MISSING: [
    'Something that this program created is not in this state.',
    'If it is the same installation, stop and find its state.',
  ],
  UNTRACKED_RESOURCE: [
    'A failed run made something under a name that the settings no longer use.',
    'Delete it yourself. `destroy` also does.',
  ],
  STATE_LOCAL: [
    'The state of a member or an ephemeral environment is on this machine only.',
    'Use a remote backend in pipelines.',
  ],
  ACCESS_UNKNOWN: [
    "The token may not read an organization's members, rulesets or Actions policy.",
    'Go on. A refusal stops the run without harm.',
  ],
  ACTIONS_DISABLED: [
    'The workflows of a running installation cannot run.',
    'Change the setting at the link shown.',
  ],
  ISSUES_DISABLED: [
    'The scheduler reports failures as issues, and the GitOps repository has them off.',
    'Turn them on in its settings.',
  ],
  NAME_REDIRECTS: [
    'A new repository takes the old name of a renamed one, which ends that redirect.',
    'Update the clones that use the old name, or pick another name.',
  ],
  GITOPS_FILE_STALE: [
    "A target's folder has a file that the scheduler neither writes nor deletes.",
    'Delete it, unless the clusters should apply it.',
  ],
  CLUSTER_OPERATION_FAILED: [
    'The AKS cluster runs, but its last operation failed.',
    'Correct the setting that failed and run `up`, or run the command shown.',
  ],
  HEALTH_GATE_MISSING: [
    'The workflows promote a commit without waiting for the health of members.',
    'Run `upgrade`, and merge its pull requests.',
  ],
  FLUX_CANNOT_STAMP: [
    "The control plane's Flux cannot prove a commit rendered, so today's workflows would promote nothing.",
    'Change what the message names, before you merge an `upgrade`.',
  ],
  RENDERING_NOT_PROVEN: [
    'The workflows are older than the stamp, so a commit that was never rendered can pass the gate.',
    'Run `upgrade`, and merge its pull requests.',
  ],
  MEMBER_UNHEALTHY: [
    'A member is attached, and one of its workloads is not healthy.',
    'Run `status`, and correct what it names.',
  ],
  MEMBER_UNLISTED: [
    'A member is attached, and the configuration file does not list it.',
    'List it again, or run `member remove`.',
  ],
  MEMBER_REMOVED: [
    'Part of a removed member was kept, such as its workloads and the Secret that they fetch with.',
    'Run the command shown once you no longer need that. Until then, `up` rotates its token.',
  ],
  NAMESPACE_LEFT: [
    'A target is gone, and its namespace, or even its workload, is still on a member.',
    'Run the command shown once you no longer need that.',
  ],
  TENANTS_UNCONFINED: [
    "A member's Flux or network, or the control plane's templates, let a team reach past its namespace.",
    'Make the change shown.',
  ],
  IP_RANGES_KEPT: [
    'The cluster has authorized IP ranges, and the settings name none.',
    'List them, or lift them with `cluster.authorizedIpRanges: []`.',
  ],
  PREVIEW_NOT_SEEDED: [
    '`ci.package` is set, and the control plane is brought.',
    'Add the preview workflow and its variable yourself.',
  ],
  QUOTA_LOW: [
    'The vCPU quota is too low for an upgrade, or for `autoscale.max`.',
    'Ask Azure for more.',
  ],
  QUOTA_UNKNOWN: [
    'VM sizes or quota could not be read.',
    'Go on. A refusal stops the run, which can be rolled back.',
  ],
  PLAN_UNKNOWN: [
    'The GitHub plan could not be read.',
    'Check on GitHub that the reviewers are enforced.',
  ],
  CONTROL_PLANE_INVALID: [
    "A running installation's control plane has a fault.",
    'Make the edit shown.',
  ],
  CONTROL_PLANE_DOUBTFUL: [
    'The control plane has findings that may not stop the scheduler.',
    'Run `validate`.',
  ],
  GITOPS_CONTENT_AT_RISK: [
    'With `--allow-destroy`, the scheduler will close or delete what is listed.',
    'Save it now.',
  ],
  PROMOTION_WILL_NOT_FOLLOW: [
    'A link, workflow or secret that promotion needs is missing from a brought repository.',
    'Make the edit shown.',
  ],
};
