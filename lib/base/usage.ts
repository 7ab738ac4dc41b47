/** The command line, as data for `--help`, the docs and the manual. Free of imports, to load fast. */

/** What a command does, which decides the shared flags that its `--help` shows. All accept them all. */
export type Activity = 'asks' | 'confirms' | 'locks' | 'configures' | 'discovers';

export interface Flag {
  readonly flags: string;
  readonly help: string;
  /** What a value must look like, and how to say so. */
  readonly accepts?: readonly [RegExp, string];
  /** Whether it may be given more than once. */
  readonly repeats?: boolean;
  /** For a shared flag: a command has a use for it if it does one of these. */
  readonly usefulIf?: readonly Activity[];
}

export interface CommandUsage {
  readonly help: string;
  /** One or two, each in its brackets. */
  readonly argument?: string;
  readonly flags?: readonly Flag[];
  readonly does?: readonly Activity[];
  /** What follows the program's name. */
  readonly example: string;
}

export const RUN_FLAGS: readonly Flag[] = [
  { flags: '--config <file>', help: 'the configuration file (default: kalypso.yaml)' },
  {
    flags: '--non-interactive',
    help: 'never prompt; confirm a plan that takes nothing away',
    usefulIf: ['asks'],
  },
  { flags: '-y, --yes', help: 'answer yes to the confirmation', usefulIf: ['confirms'] },
  { flags: '--json', help: 'print events and the result as JSON' },
  { flags: '-v, --verbose', help: "show Terraform's output and stack traces" },
  { flags: '-q, --quiet', help: 'show only warnings, errors and the result' },
  {
    flags: '--lock-timeout <duration>',
    help: 'wait this long for a state lock',
    accepts: [/^(\d+[hms])+$/, 'Give a duration such as 30s or 10m.'],
    usefulIf: ['locks'],
  },
];

/** What the installation is made of. Once that is saved, the file says it. */
const CONFIGURING: readonly Flag[] = [
  { flags: '--create-cluster', help: 'create an AKS cluster' },
  { flags: '--cluster-name <name>', help: 'the AKS cluster to create or bring' },
  { flags: '--use-cluster [name]', help: 'bring this AKS cluster' },
  { flags: '--resource-group <name>', help: "the AKS cluster's resource group" },
  { flags: '--location <region>', help: 'the region of a new cluster' },
  { flags: '--node-count <count>', help: 'its number of nodes' },
  { flags: '--node-size <size>', help: 'its VM size' },
  { flags: '--kube-context <name>', help: 'bring any cluster, with no Azure' },
  { flags: '--create-repos', help: 'create the repositories that have a bare name' },
  {
    flags: '--control-plane-repo <repo>',
    help: 'an existing control plane, as a URL or owner/name, or a name for a new one',
    usefulIf: ['configures', 'discovers'],
  },
  { flags: '--gitops-repo <repo>', help: 'the same, for the GitOps repository' },
  { flags: '--seed-empty', help: 'fill a brought repository that is empty' },
  { flags: '--org <name>', help: 'the organization that owns them' },
  { flags: '--github-org <name>', help: 'the same as --org' },
  { flags: '--environments <list>', help: 'in promotion order, such as dev,stage' },
];

export const SETTING_FLAGS: readonly Flag[] = [
  { flags: '--name <name>', help: 'the installation (default: kalypso)' },
  ...CONFIGURING.map((flag): Flag => ({ usefulIf: ['configures'], ...flag })),
];

const CHECKS: readonly Activity[] = ['asks', 'locks', 'configures'];
const CHANGES_A_STACK: readonly Activity[] = ['asks', 'confirms', 'locks'];
const PROPOSES: readonly Activity[] = ['asks', 'confirms'];
/** Such a command needs no configuration file: a clone of the control plane, or its address, will do. */
const DISCOVERS: readonly Activity[] = ['discovers'];
const PROPOSES_A_WORKLOAD: readonly Activity[] = [...PROPOSES, ...DISCOVERS];

const ALLOW_DESTROY: Flag = {
  flags: '--allow-destroy',
  help: 'let this run switch something off, delete an environment, replace the cluster, or let go of what is lost',
};
const STORE_MAIN_TOKEN: Flag = {
  flags: '--store-main-token',
  help: 'store the main token, although it has more rights than are needed',
};
const NO_SAVE: Flag = { flags: '--no-save', help: 'leave the configuration file as it is' };
const APPLYING: readonly Flag[] = [
  { flags: '--auto-rollback', help: 'if the run fails, undo it' },
  ALLOW_DESTROY,
  STORE_MAIN_TOKEN,
  NO_SAVE,
];
const EPHEMERAL: Flag = { flags: '--ephemeral', help: 'outside the chain, with its own state' };

const WITHOUT_LOST: Flag = {
  ...ALLOW_DESTROY,
  help: 'go on without a cluster or repository that is gone',
};
const DELETE_WORKLOADS: Flag = {
  flags: '--delete-workloads',
  help: 'also delete the workloads that a member has synced',
};
const ONE_MEMBER: Flag = { flags: '--member <name>', help: 'work on this member alone' };
const STACKS: readonly Flag[] = [
  ONE_MEMBER,
  { flags: '--no-members', help: 'work on the control plane alone' },
];

const SOURCE: Flag = {
  flags: '--source <repository=folder>',
  help: 'read this repository from a folder; may be repeated',
  repeats: true,
};

export const COMMANDS = {
  up: {
    help: 'check, plan, confirm, apply, verify, write the manual (the default)',
    flags: [
      ...APPLYING,
      ...STACKS,
      { flags: '--cleanup', help: 'the same as destroy --delete-repos' },
    ],
    does: [...CHANGES_A_STACK, 'configures'],
    example: '--create-cluster --create-repos --non-interactive',
  },
  init: {
    help: 'write kalypso.yaml from prompts or flags; touches no service',
    does: ['asks', 'configures'],
    example: 'init --kube-context kind-kalypso --create-repos',
  },
  check: {
    help: 'everything that up checks first; changes nothing',
    flags: [ALLOW_DESTROY, STORE_MAIN_TOKEN, ...STACKS],
    does: CHECKS,
    example: 'check --config production.yaml',
  },
  plan: {
    help: 'what up would do; changes nothing',
    flags: [
      { flags: '--detailed-exitcode', help: 'exit 5 on pending changes' },
      ALLOW_DESTROY,
      STORE_MAIN_TOKEN,
      ...STACKS,
    ],
    does: CHECKS,
    example: 'plan --detailed-exitcode',
  },
  status: {
    help: 'the health of each step from a commit to its workloads',
    does: DISCOVERS,
    example: 'status --json',
  },
  rollback: {
    help: 'undo the last run, if it failed',
    flags: [ONE_MEMBER],
    does: CHANGES_A_STACK,
    example: 'rollback',
  },
  destroy: {
    help: 'remove what this installation created',
    flags: [
      { flags: '--delete-repos', help: 'also delete the repositories that it created' },
      DELETE_WORKLOADS,
      WITHOUT_LOST,
    ],
    does: CHANGES_A_STACK,
    example: 'destroy --yes',
  },
  'env add': {
    help: 'add an environment, by default at the end of the chain',
    argument: '<name>',
    flags: [
      { flags: '--after <env>', help: 'put it after this one' },
      { flags: '--first', help: 'put it in front' },
      { flags: '--reviewers <list>', help: 'logins or org/team that approve promotion into it' },
      EPHEMERAL,
      { flags: '--from <env>', help: 'what an ephemeral one copies (default: the first)' },
      ...APPLYING,
    ],
    does: CHANGES_A_STACK,
    example: 'env add stage --after dev',
  },
  'env remove': {
    help: 'unlink and undeclare an environment',
    argument: '<name>',
    flags: [
      { flags: '--delete-branches', help: 'also delete the branches made for it' },
      { ...EPHEMERAL, help: 'succeed also when it is gone already' },
      NO_SAVE,
    ],
    does: CHANGES_A_STACK,
    example: 'env remove stage',
  },
  'env list': {
    help: 'draw the chain, with commits and health',
    does: DISCOVERS,
    example: 'env list',
  },
  'member add': {
    help: 'attach a cluster, or change the environments that it serves',
    argument: '<name>',
    flags: [
      { flags: '--env <list>', help: 'the environments that it serves' },
      { flags: '--cluster-type <name>', help: 'its cluster type (default: default)' },
      { flags: '--member-context <name>', help: 'its kubeconfig context' },
      { flags: '--member-cluster <group/name>', help: 'or its AKS cluster' },
      ...APPLYING,
    ],
    does: CHANGES_A_STACK,
    example: 'member add east1 --env dev --cluster-type default --member-context east1',
  },
  'member remove': {
    help: 'detach a cluster, and keep its workloads',
    argument: '<name>',
    flags: [DELETE_WORKLOADS, WITHOUT_LOST, NO_SAVE],
    does: CHANGES_A_STACK,
    example: 'member remove east1',
  },
  'member list': {
    help: 'which commit runs on which member',
    does: DISCOVERS,
    example: 'member list',
  },
  'workload list': {
    help: 'which version runs where, its health, and what waits for a person',
    does: DISCOVERS,
    example: 'workload list --control-plane-repo acme/kalypso-control-plane',
  },
  'workload add': {
    help: "propose a team's repository to the control plane, in pull requests",
    argument: '<repository>',
    flags: [
      {
        flags: '--path <folder>',
        help: 'the folder of its Workload, manifests or chart, or a list of environment=folder',
      },
      {
        flags: '--values <list>',
        help: "a chart's values files, each alone or as environment=file (default: by their names)",
      },
      { flags: '--as <name>', help: "the workload's name (default: the application's)" },
      { flags: '--branch <name>', help: 'its branch (default: the default branch)' },
      { flags: '--workspace <name>', help: 'the team that it belongs to' },
      { flags: '--cluster-type <list>', help: 'the cluster types that run it' },
      {
        flags: '--ref <tag or commit>',
        help: 'the version to pin (default: the head of its branch)',
      },
      { flags: '--env <list>', help: 'the environments that run it (default: all)' },
      { flags: '--follow <environments>', help: 'these follow its branch, with no promotion' },
      { flags: '--register', help: "pin nothing, and trust the Workload's folder as much as main" },
      { flags: '--platform', help: 'make it an administrator of every cluster that runs it' },
    ],
    does: PROPOSES_A_WORKLOAD,
    example: 'workload add acme/shop',
  },
  'workload release': {
    help: 'propose a version for promotion, by default the head of its branch',
    argument: '<name> [tag or commit]',
    does: PROPOSES_A_WORKLOAD,
    example: 'workload release shop v1.2.0',
  },
  'workload rollback': {
    help: 'take a workload back in one environment, until its next release',
    argument: '<name>',
    flags: [
      { flags: '--env <name>', help: 'the environment' },
      { flags: '--to <tag or commit>', help: 'the version (default: the one that ran before)' },
    ],
    does: PROPOSES_A_WORKLOAD,
    example: 'workload rollback shop --env prod',
  },
  'workload remove': {
    help: 'propose to stop a workload, and keep its data',
    argument: '<name>',
    flags: [
      { flags: '--env <list>', help: 'only in these environments' },
      { flags: '--cluster-type <list>', help: 'only on these cluster types' },
    ],
    does: PROPOSES_A_WORKLOAD,
    example: 'workload remove sample',
  },
  upgrade: {
    help: "propose this release's workflows and templates, in pull requests",
    does: PROPOSES,
    example: 'upgrade',
  },
  validate: {
    help: 'check a control-plane repository; a folder is checked offline',
    argument: '[folder or URL]',
    flags: [SOURCE],
    does: DISCOVERS,
    example: 'validate https://github.com/acme/control-plane',
  },
  preview: {
    help: 'what the scheduler would do with a control plane; writes to no service',
    argument: '[folder or URL]',
    flags: [
      { flags: '--env <name>', help: 'only this environment' },
      { flags: '--workload <name>', help: 'where this one runs, why, and with which values' },
      { flags: '--out <folder>', help: 'write the files that the scheduler would commit' },
      SOURCE,
      {
        flags: '--format <format>',
        help: 'text (the default) or markdown',
        accepts: [/^(text|markdown)$/, 'Give text or markdown.'],
      },
    ],
    does: DISCOVERS,
    example: 'preview . --env dev',
  },
  export: {
    help: 'write Terraform to commit; needs no credentials',
    flags: [
      {
        flags: '--format <format>',
        help: 'hcl (the default) or json',
        accepts: [/^(hcl|json)$/, 'Give hcl or json.'],
      },
      { flags: '--out <folder>', help: 'where to write it' },
      { flags: '--check', help: 'write nothing, and exit 1 when the folder is stale' },
    ],
    does: ['configures'],
    example: 'export --format hcl --out terraform',
  },
  unlock: {
    help: 'release the state lock of a run that was killed',
    argument: '<id>',
    flags: [
      { flags: '--env <name>', help: 'the ephemeral environment whose state is locked' },
      ONE_MEMBER,
    ],
    does: ['asks', 'confirms'],
    example: 'unlock 6f1c2d3e-8a41-4c1b-9d52-0e7f3a9b5c10',
  },
  manual: { help: 'write KALYPSO.md again', example: 'manual' },
} as const satisfies Readonly<Record<string, CommandUsage>>;

/** The commands that only hold others, each with its help and the one that serves as its example. */
export const GROUPS: Readonly<Record<string, readonly [help: string, example: CommandName]>> = {
  env: ['add, remove or list promotion environments', 'env add'],
  member: ['attach, detach or list the clusters that run workloads', 'member add'],
  workload: ["bring a team's application to the fleet, and release it", 'workload add'],
};

export type CommandName = keyof typeof COMMANDS;
