/** The promises of `docs/ownership.md`, judged by who really made each item. */
import { type Item, pathTo, type Write } from './ledger.js';
import type { Command, Run } from './world.js';

/** Whether the user asked for this container of ours to go with all that it holds. */
function isAskedFor({ name, environment, deletesMore }: Command, item: Item): boolean {
  if (item.by !== 'runner') return false;
  if (name === 'destroy')
    return item.kind === 'cluster' || (item.kind === 'repository' && deletesMore === true);
  const isItsBranch = item.kind === 'branch' && item.name === environment;
  return name === 'env remove' && deletesMore === true && isItsBranch;
}

/** A brought repository's `main` gets declarations. No other branch of the team's gets anything. */
function isTeamsPlace(item: Item | undefined): boolean {
  if (!item) return false;
  if (item.kind === 'repository') return item.data.formerName !== undefined;
  const isTeamsBranch = item.kind === 'branch' && item.name !== 'main' && item.by === 'team';
  return isTeamsBranch || isTeamsPlace(item.parent);
}

function isListed({ item }: Write, { listed }: Run): boolean {
  const repository = [item.parent, item.parent?.parent].find((one) => one?.kind === 'repository');
  const isLink = item.kind === 'variable' && /^(FIRST|NEXT)_ENVIRONMENT/.test(item.name);
  const names = (text: string, words: string): boolean =>
    ` ${text.replaceAll(/acme\/|,/g, '')} `.includes(` ${words} `);
  return listed.some(
    ({ action, description }) =>
      ['delete', 'replace', 'update'].includes(action) &&
      (names(description, item.listedAs ?? item.name) ||
        (isLink && names(description, 'to nothing'))) &&
      (!repository || names(description, repository.name)),
  );
}

/** Empty if the run kept every promise. */
export function brokenPromises(command: Command, run: Run): string[] {
  const broken: string[] = [];
  for (const write of run.writes) {
    const { action, item, lost } = write;
    const what = `${action} ${pathTo(item)}`;
    const theirs = lost.filter(({ by }) => by === 'team');
    if (theirs[0] && !isAskedFor(command, item))
      broken.push(`${what} cost the team its ${pathTo(theirs[0])}`);
    if (isTeamsPlace(item.parent)) broken.push(`${what} wrote where the team works`);
    if (action === 'delete' && !isListed(write, run)) broken.push(`${what} was not listed first`);
  }
  if (run.hasChanged && (run.exitCode === 2 || run.exitCode === 3))
    broken.push(`exit ${run.exitCode} followed a change`);
  const isUnconfirmed =
    command.answer === 'no' || (command.answer === 'nobody' && command.name === 'destroy');
  if (isUnconfirmed && run.writes.length > 0) broken.push('it wrote without a yes');
  // This also shows where the model lacks a route, which would make the rest pass for nothing.
  for (const { code, message } of run.errors ?? [])
    if (/model of (GitHub|Terraform)|is not a function|Cannot read prop/.test(message))
      broken.push(`${code}: ${message}`);
  return broken;
}
