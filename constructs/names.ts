/**
 * What Azure, Kubernetes, GitHub and the scheduler accept as names. Each `…Problem` function
 * returns a message for a name that would fail, and `undefined` for one that works.
 */
import { PROMOTION_FOLDER } from './promotion-layout.js';

interface NameRule {
  /** What is being named, with its article. */
  readonly subject: string;
  readonly pattern: RegExp;
  readonly maxLength: number;
  /** The pattern in words. */
  readonly allowed: string;
  /** Names that fit the pattern and still cannot be used, each with the reason. */
  readonly reserved?: ReadonlyMap<string, string>;
  /** Turns a bad name into one that may work; the result is checked before it is offered. */
  readonly repair: (value: string) => string;
}

const MAX_NODE_RESOURCE_GROUP_LENGTH = 80;
const MAX_DNS_PREFIX_LENGTH = 54;
const MAX_QUOTED_LENGTH = 120;

const INSTALLATION: NameRule = {
  subject: 'an installation',
  pattern: /^[a-z]([a-z0-9-]*[a-z0-9])?$/,
  // The name is in the node resource group twice, and that has to fit in every region.
  maxLength: 20,
  allowed: 'lowercase letters, digits and hyphens, starting with a letter and ending in no hyphen',
  repair: (value) => hyphenate(value.toLowerCase(), /[^a-z0-9]+/g),
};

const CLUSTER: NameRule = {
  subject: 'an AKS cluster',
  pattern: /^[a-z0-9]([\w-]*[a-z0-9])?$/i,
  maxLength: 63,
  allowed: 'letters, digits, hyphens and underscores, with a letter or digit at each end',
  repair: (value) => hyphenate(value, /[^\w-]+/g),
};

const RESOURCE_GROUP: NameRule = {
  subject: 'a resource group',
  // Azure itself allows any alphabet, but the azurerm provider does not.
  pattern: /^[\w().-]*[\w()-]$/,
  maxLength: 90,
  allowed: 'letters, digits, hyphens, underscores, parentheses and dots, with no dot at the end',
  repair: (value) => hyphenate(value, /[^\w().-]+/g),
};

const NAMESPACE: NameRule = {
  subject: 'a namespace',
  pattern: /^[a-z0-9]([a-z0-9-]*[a-z0-9])?$/,
  maxLength: 63,
  allowed: 'lowercase letters, digits and hyphens, with a letter or digit at each end',
  repair: (value) => hyphenate(value.toLowerCase(), /[^a-z0-9]+/g),
};

// A root sync's name, kalypso-<member>-<env>, becomes a label of at most 63 characters.
const MEMBER: NameRule = { ...NAMESPACE, subject: 'a member', maxLength: 30 };
const CLUSTER_TYPE: NameRule = {
  ...NAMESPACE,
  subject: 'a cluster type',
  reserved: new Map([
    ...(NAMESPACE.reserved ?? []),
    [PROMOTION_FOLDER, 'that GitOps folder holds the proof that a commit was rendered'],
  ]),
};

const ENVIRONMENT: NameRule = {
  subject: 'an environment',
  pattern: /^[a-z0-9]+$/,
  // The sample's namespace, <env>-default-sample-<env>, has to fit in 63 characters.
  maxLength: 20,
  allowed: 'lowercase letters and digits (it names a namespace, and the scheduler cuts at hyphens)',
  reserved: new Map([
    ['main', 'that branch holds what all environments share'],
    ['kalypso', 'git cannot have that branch beside kalypso/seed'],
    ['deployment', "git cannot have that branch beside the scheduler's deployment/<time>"],
    ['default', 'Kubernetes has a namespace of that name'],
  ]),
  repair: (value) => value.toLowerCase().replace(/[^a-z0-9]/g, ''),
};

const REPOSITORY: NameRule = {
  subject: 'a repository',
  pattern: /^(?!\.\.?$)(?!.*\.(git|wiki)$)[\w.-]+$/i,
  maxLength: 100,
  allowed: 'letters, digits, hyphens, underscores and dots, with no .git or .wiki at the end',
  repair: (value) => hyphenate(value.replace(/\.(git|wiki)$/i, ''), /[^\w.-]+/g),
};

const OWNER: NameRule = {
  subject: 'a GitHub account',
  // Managed accounts have an underscore, and some old ones end in a hyphen.
  pattern: /^[a-z0-9][\w-]*$/i,
  maxLength: 39,
  allowed: 'letters, digits, hyphens and underscores, as in the address of its profile',
  repair: (value) => hyphenate(value.replace(/^.*github\.com\/(orgs\/)?/i, ''), /[^\w-]+/g),
};

/** Chart values that we set or depend on, each with what to do instead. */
const MANAGED_HELM_VALUES: Readonly<Record<string, string>> = {
  ghRepoToken: 'the token comes from KALYPSO_SCHEDULER_TOKEN',
  controlPlaneURL: 'it follows the control-plane repository',
  controlPlaneBranch: 'the control plane is always read from main',
  nameOverride: 'the health checks find the scheduler by name',
  fullnameOverride: 'the health checks find the scheduler by name',
};

export const installationNameProblem = checkerFor(INSTALLATION);
export const clusterNameProblem = checkerFor(CLUSTER);
export const resourceGroupProblem = checkerFor(RESOURCE_GROUP);
export const namespaceProblem = checkerFor(NAMESPACE);
export const environmentNameProblem = checkerFor(ENVIRONMENT);
export const memberNameProblem = checkerFor(MEMBER);
export const clusterTypeProblem = checkerFor(CLUSTER_TYPE);
export const repositoryNameProblem = checkerFor(REPOSITORY);
export const ownerProblem = checkerFor(OWNER);

/** Azure derives a second group for the nodes, and finds it too long only minutes into a create. */
export function nodeResourceGroupProblem(
  group: string,
  cluster: string,
  location: string,
): string | undefined {
  const derived = `MC_${group}_${cluster}_${location}`;
  const excess = derived.length - MAX_NODE_RESOURCE_GROUP_LENGTH;
  if (excess <= 0) return undefined;
  return (
    `Azure would name the nodes' resource group "${derived}", and allows ` +
    `${MAX_NODE_RESOURCE_GROUP_LENGTH} characters. Shorten the cluster and resource group names ` +
    `by ${excess} in all.`
  );
}

/** A DNS prefix is shorter than a cluster name may be, and has no underscores. */
export function dnsPrefixFor(clusterName: string): string {
  return clusterName.replaceAll('_', '-').slice(0, MAX_DNS_PREFIX_LENGTH).replace(/-+$/, '');
}

/** Names keys only: a value here may be a token. */
export function helmValuesProblem(values: Record<string, unknown>): string | undefined {
  const refusals = Object.entries(MANAGED_HELM_VALUES)
    .filter(([key]) => key in values)
    .map(([key, reason]) => `Remove the chart value ${key}: ${reason}.`);
  return refusals.length > 0 ? refusals.join(' ') : undefined;
}

function checkerFor(rule: NameRule): (value: string) => string | undefined {
  return (value) => {
    if (obeys(rule, value)) return undefined;
    const reason =
      rule.reserved?.get(value) ?? `use up to ${rule.maxLength} characters: ${rule.allowed}`;
    const shown = value.slice(0, MAX_QUOTED_LENGTH);
    const repaired = trimEnds(trimEnds(rule.repair(shown)).slice(0, rule.maxLength));
    const suggestion = rule.reserved?.has(repaired) ? `${repaired}env` : repaired;
    const offer = obeys(rule, suggestion) ? ` Try "${suggestion}".` : '';
    return `${JSON.stringify(shown)} cannot name ${rule.subject}; ${reason}.${offer}`;
  };
}

function obeys(rule: NameRule, value: string): boolean {
  return value.length <= rule.maxLength && rule.pattern.test(value) && !rule.reserved?.has(value);
}

/** Drops accents first, so that "München" becomes "Munchen" and not "M-nchen". */
function hyphenate(value: string, forbidden: RegExp): string {
  return value.normalize('NFKD').replace(/\p{M}/gu, '').replace(forbidden, '-');
}

function trimEnds(value: string): string {
  return value.replace(/^[-_.]+|[-_.]+$/g, '');
}
