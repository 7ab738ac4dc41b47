import { FIRST_ENVIRONMENT, NEXT_ENVIRONMENT } from '../../constructs/layout.js';
import type { Snapshot } from './read/snapshot.js';

/** How far a control plane's workflows follow a change to the chain of environments. */
export interface WorkflowTraits {
  /** Whether main has all of ci, cd and check-promote. */
  readonly present: boolean;
  /** The environment that ci names in its text, where ours reads a variable. */
  readonly hardCodedFirstEnvironment?: string;
  /** Whether the link is read as a secret and never as a variable. */
  readonly readsLinkAsSecretOnly: boolean;
  /** Whether the repository variables that stand in for GitHub environments are read. */
  readonly readsFallbackLink: boolean;
}

const NAME = `["']?([a-z0-9][\\w-]*)`;

/** Reads the text, since most of what matters is inside scripts and expressions. */
export function readWorkflows(files: Snapshot['files']): WorkflowTraits {
  const [ci, cd, checkPromote] = ['ci', 'cd', 'check-promote'].map((name) => codeOf(files, name));
  const promotion = [cd, checkPromote].join('\n');
  const reads = (context: string): boolean =>
    new RegExp(`\\b${context}(\\.|\\[\\s*')${NEXT_ENVIRONMENT}\\b`, 'i').test(promotion);
  return {
    present: [ci, cd, checkPromote].every((code) => code !== undefined),
    hardCodedFirstEnvironment: firstEnvironmentIn(ci ?? ''),
    readsLinkAsSecretOnly: reads('secrets') && !reads('vars'),
    readsFallbackLink: new RegExp(`\\bvars\\[[^\\]]*${NEXT_ENVIRONMENT}_`, 'i').test(promotion),
  };
}

function codeOf(files: Snapshot['files'], name: string): string | undefined {
  const path = `.github/workflows/${name}`;
  const entry = files.get(`${path}.yaml`) ?? files.get(`${path}.yml`);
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
