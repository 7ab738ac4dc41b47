import { fullName, type RepositoryAddress } from '../../../constructs/github/repository-address.js';
import * as layout from '../../../constructs/layout.js';
import { at, type GitHub } from '../../services/github/client.js';
import { unlessHidden } from '../../services/http.js';
import { type Link, readLink } from '../../services/github/links.js';
import { commandLine } from '../../base/command-line.js';
import type { WorkflowTraits } from '../../scheduler/index.js';
import type { Finding } from '../checks/index.js';
import { ok } from '../verdict.js';
import { secretNames } from './secrets.js';

/** A link is the Actions variable that leads promotion into an environment. */
interface JudgedLink extends Finding {
  /** Undefined where it cannot be read. */
  readonly exists?: boolean;
}

/** Judges the link into each environment of a chain, as the control plane's workflows would find it. */
export async function judgeLinks(
  github: GitHub,
  address: RepositoryAddress,
  chain: readonly string[],
  workflows: WorkflowTraits,
): Promise<JudgedLink[]> {
  const listing = github.paginate(github.actions.listRepoVariables, {
    ...at(address),
    per_page: 30,
  });
  const variables = (await unlessHidden(listing))?.map(({ name }) => name);
  const isSeeded = (name = ''): boolean =>
    variables?.includes(layout.seedingMarker(name).toUpperCase()) === true;
  const settings = `https://github.com/${fullName(address)}/settings/variables/actions`;

  return Promise.all(
    chain.map(async (name, index): Promise<JudgedLink> => {
      const from = chain[index - 1];
      const source = from ?? layout.MAIN_BRANCH;
      // What the team has brought or edited is theirs to mend, so it is no fault of the installation.
      const missing = (why: string, remedy: string, isOurs = false): JudgedLink => ({
        exists: false,
        state: isOurs ? 'stopped' : 'waiting',
        warning: 'PROMOTION_WILL_NOT_FOLLOW',
        message: `Nothing is promoted to ${name}: ${why}.`,
        remedy,
      });
      const link = variables && (await readLink(github, address, from));
      const leads = link ? `${source} promotes to ${link.to}` : `${source} has no link`;
      if (link?.to !== name && (isSeeded(name) || isSeeded(from))) {
        const remedy = `Run \`${commandLine('up')}\` with the current file, or correct the Actions variable in ${fullName(address)}.`;
        return missing(leads, remedy, true);
      }
      if (!workflows.present) {
        const remedy =
          'Copy them from templates/control-plane/main/.github/workflows in the kalypso-bootstrap package.';
        return missing('main lacks ci.yaml, cd.yaml or check-promote.yaml', remedy);
      }
      const present = { ...ok(`promoted from ${source}`), exists: true };
      const first = from === undefined ? workflows.hardCodedFirstEnvironment : undefined;
      if (first === name) return present;
      if (first)
        return missing(`ci.yaml names ${first}`, 'Have it read ${{ vars.FIRST_ENVIRONMENT }}.');
      if (!variables) return { state: 'waiting', message: 'The token may not read the links.' };
      if (link && isRead(link, workflows))
        return link.to === name ? present : missing(leads, `Correct ${link.name} at ${settings}.`);
      if (from && (await secretNames(github, address, [from]))?.includes(layout.NEXT_ENVIRONMENT))
        return ok(`${source} has its link in a secret, which cannot be read`);
      const read = `Have the workflows read ${layout.NEXT_EXPRESSION}`;
      if (link) return missing(`the workflows do not read the variable ${link.name}`, `${read}.`);
      const variable = from
        ? `${layout.NEXT_ENVIRONMENT}_${from.toUpperCase()}`
        : layout.FIRST_ENVIRONMENT;
      const set = `Set the variable ${variable} to ${name} at ${settings}.`;
      return missing(leads, !from || workflows.readsFallbackLink ? set : `${set} ${read}.`);
    }),
  );
}

function isRead({ from, githubEnvironment }: Link, workflows: WorkflowTraits): boolean {
  if (from === undefined) return true;
  return githubEnvironment ? !workflows.readsLinkAsSecretOnly : workflows.readsFallbackLink;
}
