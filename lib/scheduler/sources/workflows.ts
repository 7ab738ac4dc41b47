import type { RepositoryAddress } from '../../../constructs/github/repository-address.js';
import { FIRST_ENVIRONMENT, MAIN_BRANCH, NEXT_ENVIRONMENT } from '../../../constructs/layout.js';
import { type GitHub, readFile } from '../../services/github/client.js';
import type { Entry, Snapshot } from '../model/read/snapshot.js';

/** How far a control plane's workflows follow a change to the chain of environments. */
export interface WorkflowTraits {
  /** Whether main has all of ci, cd and check-promote. */
  readonly present: boolean;
  /** The environment that ci names in its text, where ours reads a variable. */
  readonly hardCodedFirstEnvironment?: string;
  /** Whether the link is read as a secret and never as a variable. */
  readonly readsLinkAsSecretOnly: boolean;
  /** Whether the repository variables that take the place of GitHub environments are read. */
  readonly readsFallbackLink: boolean;
  /** The paths of those of the three that exist. */
  readonly files: readonly string[];
  /** The actions of other repositories that they use, each as `owner/name@ref`. */
  readonly actions: readonly string[];
  /** The secrets that they read, beside the link and GitHub's own token. */
  readonly secrets: readonly string[];
}

const WORKFLOWS = ['ci', 'cd', 'check-promote'];
const pathsOf = (name: string): string[] =>
  ['yaml', 'yml'].map((extension) => `.github/workflows/${name}.${extension}`);

/** Reads only the three files from GitHub. */
export async function readWorkflowsOf(
  github: GitHub,
  address: RepositoryAddress,
): Promise<WorkflowTraits> {
  const files = new Map<string, Entry>();
  await Promise.all(
    WORKFLOWS.map(async (name) => {
      for (const path of pathsOf(name)) {
        const file = await readFile(github, address, MAIN_BRANCH, path);
        if (file) return void files.set(path, { type: 'text', text: file.text });
      }
    }),
  );
  return readWorkflows(files);
}

const NAME = `["']?([a-z0-9][\\w-]*)`;

/** Reads the text, since most of what matters is inside scripts and expressions. */
export function readWorkflows(files: Snapshot['files']): WorkflowTraits {
  const [ci, cd, checkPromote] = WORKFLOWS.map((name) => codeOf(files, name));
  const all = (pattern: RegExp): string[] => [
    ...new Set(
      [...[ci, cd, checkPromote].join('\n').matchAll(pattern)].map(([, found = '']) => found),
    ),
  ];
  const promotion = [cd, checkPromote].join('\n');
  const reads = (context: string): boolean =>
    new RegExp(`\\b${context}(\\.|\\[\\s*')${NEXT_ENVIRONMENT}\\b`, 'i').test(promotion);
  return {
    files: WORKFLOWS.flatMap((name) => pathsOf(name).find((path) => files.has(path)) ?? []),
    actions: all(/\buses: *["']?([\w-]+\/[^\s"'@]+@[^\s"']+)/g),
    secrets: all(/\$\{\{\s*secrets\.(\w+)\s*\}\}/g).filter(
      (name) => !['GITHUB_TOKEN', NEXT_ENVIRONMENT].includes(name.toUpperCase()),
    ),
    present: [ci, cd, checkPromote].every((code) => code !== undefined),
    hardCodedFirstEnvironment: firstEnvironmentIn(ci ?? ''),
    readsLinkAsSecretOnly: reads('secrets') && !reads('vars'),
    readsFallbackLink: new RegExp(`\\bvars\\[[^\\]]*${NEXT_ENVIRONMENT}_`, 'i').test(promotion),
  };
}

function codeOf(files: Snapshot['files'], name: string): string | undefined {
  const entry = pathsOf(name)
    .map((path) => files.get(path))
    .find(Boolean);
  return entry?.type === 'text' ? entry.text.replace(/(^|[ \t])#.*$/gm, '') : undefined;
}

function firstEnvironmentIn(ci: string): string | undefined {
  if (ci.includes(`vars.${FIRST_ENVIRONMENT}`)) return undefined;
  const capture = (pattern: string): string | undefined => new RegExp(pattern).exec(ci)?.[1];
  const argument = `\\benvironment\\]?=`;
  const variable = capture(`${argument}["']?\\$\\{*\\s*(?:env\\.)?(\\w+)`);
  if (variable) return capture(`\\b${variable}(?:: +|=)${NAME}`);
  return (
    capture(argument + NAME) ?? capture(`\\b(?:with|inputs)\\b[^]*?\\benvironment"?: *${NAME}`)
  );
}
