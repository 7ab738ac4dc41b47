import path from 'node:path';
import { describePlan, hasChanges } from '../base/plan-text.js';
import { commandLine, spellCommands } from '../base/command-line.js';
import { Redactor } from '../base/redactor.js';
import * as runner from '../runner.js';
import type { CommandName } from '../base/usage.js';
import { findingsText } from '../scheduler/text/findings.js';
import { cwd, program, trapInterrupts } from './process.js';
import { releaseText, removeText, rollbackText, upgradeText, workloadText } from './proposals.js';
import * as texts from './results.js';
import { type OutputOptions, Terminal } from './terminal.js';

type Flags = OutputOptions &
  runner.AddEnvironmentOptions &
  runner.RemoveEnvironmentOptions &
  runner.AddMemberOptions &
  runner.AddWorkloadOptions &
  runner.RollbackWorkloadOptions &
  runner.DestroyOptions &
  runner.ExportOptions &
  runner.PreviewOptions &
  runner.UnlockOptions & { readonly detailedExitcode?: boolean; readonly cleanup?: boolean };

type Output = readonly [result: object, text: string];
type Command = (
  flags: Flags,
  host: runner.Host,
  argument: string,
  second?: string,
) => Promise<Output>;

async function shown<T extends object>(
  result: Promise<T>,
  text: (result: T) => string,
): Promise<Output> {
  return [await result, text(await result)];
}

const COMMANDS: Readonly<Record<CommandName, Command>> = {
  up: (flags, host) => shown(runner.up(flags, host), texts.upText),
  init: (flags, host) =>
    shown(runner.init(flags, host), ({ file, changed }) => {
      const label = path.relative(cwd, file);
      const next = spellCommands(`Next, run \`${commandLine('up')}\`.`, program, flags);
      return `${changed.length > 0 ? `Saved ${label}.` : `${label} is up to date.`} ${next}`;
    }),
  check: (flags, host) => shown(runner.check(flags, host), () => 'All checks passed.'),
  async plan(flags, host) {
    const plan = await runner.plan(flags, host);
    const isPending = flags.detailedExitcode && hasChanges(plan);
    return [
      { ...plan, exitCode: isPending ? runner.EXIT.changesPending : runner.EXIT.done },
      describePlan(plan),
    ];
  },
  status: (flags, host) => shown(runner.status(flags, host), texts.statusText),
  rollback: (flags, host) => shown(runner.rollback(flags, host), texts.removalText),
  destroy: (flags, host) => shown(runner.destroy(flags, host), texts.removalText),
  'env add': (flags, host, name) => shown(runner.addEnvironment(name, flags, host), texts.upText),
  'env remove': (flags, host, name) =>
    shown(runner.removeEnvironment(name, flags, host), (result) =>
      texts.removalText(result, result.exitCode ? undefined : `${name} is gone already.`),
    ),
  'env list': (flags, host) => shown(runner.listEnvironments(flags, host), texts.chainText),
  'member add': (flags, host, name) => shown(runner.addMember(name, flags, host), texts.addedText),
  'member remove': (flags, host, name) =>
    shown(runner.removeMember(name, flags, host), (result) =>
      texts.removalText(
        result,
        result.exitCode ? undefined : `Nothing of ${name} was left to remove.`,
      ),
    ),
  'member list': (flags, host) => shown(runner.listMembers(flags, host), texts.membersText),
  async 'workload list'(flags, host) {
    const list = await runner.listWorkloads(flags, host);
    return [list, flags.json ? '' : (await import('./workloads.js')).workloadsText(list)];
  },
  'workload add': (flags, host, repository) =>
    shown(runner.addWorkload(repository, flags, host), workloadText),
  'workload release': (flags, host, name, ref) =>
    shown(runner.releaseWorkload(name, { ...flags, ref }, host), releaseText),
  'workload rollback': (flags, host, name) =>
    shown(runner.rollbackWorkload(name, flags, host), rollbackText),
  'workload remove': (flags, host, name) =>
    shown(runner.removeWorkload(name, flags, host), removeText),
  upgrade: (flags, host) => shown(runner.upgrade(flags, host), upgradeText),
  validate: (flags, host, source) => shown(runner.validate(source, flags, host), findingsText),
  async preview(flags, host, source) {
    const result = await runner.preview(source, flags, host);
    if (flags.json) return [result, ''];
    const { previewMarkdown, previewText } = await import('../scheduler/text/preview.js');
    const isMarkdown = (flags.format as string | undefined) === 'markdown';
    return [result, isMarkdown ? previewMarkdown(result) : previewText(result)];
  },
  export: (flags, host) =>
    shown(runner.exportTerraform(flags, host), (result) =>
      texts.exportText(result, flags.out ?? ''),
    ),
  unlock: (flags, host, id) =>
    shown(runner.unlock(id, flags, host), ({ released }) =>
      released
        ? `Released the lock ${id}.`
        : 'Local state is locked only while a run is alive, and none is.',
    ),
  manual: (flags, host) => shown(runner.manual(flags, host), ({ file }) => `Wrote ${file}.`),
};

export function run(
  name: CommandName,
  flags: Flags,
  argument: string,
  second?: string,
): Promise<void> {
  const [meant, all] = flags.cleanup
    ? (['destroy', { ...flags, deleteRepos: true }] as const)
    : [name, flags];
  return execute(meant, all, (host) => COMMANDS[meant](all, host, argument, second));
}

/** For a command line that cannot be parsed, where no command runs. */
export function refuseUsage(cause: string, json: boolean): Promise<void> {
  const problem: runner.Problem = {
    code: 'USAGE',
    // It quotes what was typed, which may be a token.
    message: new Redactor(process.env).redact(cause),
    remedy: `Run \`${program} --help\`.`,
  };
  return execute('usage', { json }, (host) => {
    host.onEvent?.({ type: 'error', ...problem });
    return Promise.reject(new runner.KalypsoError(problem));
  });
}

async function execute(
  name: string,
  flags: Flags,
  command: (host: runner.Host) => Promise<Output>,
): Promise<void> {
  const { first, second } = trapInterrupts();
  const terminal = await Terminal.open({ ...flags, warningsLast: name === 'workload add' }, first);
  const host: runner.Host = {
    cwd,
    program,
    signal: first.signal,
    forceSignal: second.signal,
    prompts: terminal.prompts,
    onEvent: (event) => terminal.tell(event),
  };
  const [result, text] = await command(host).catch((error: unknown): Output => {
    if (!(error instanceof runner.KalypsoError)) throw error;
    const { exitCode, problems: errors, details } = error;
    const members = details?.members?.length === 1 ? [] : (details?.members ?? []);
    return [
      { exitCode, errors, ...details },
      texts.removalText(details?.rollback ?? {}, texts.outcomesText(members)),
    ];
  });
  const document = { type: 'result', command: name, exitCode: 0, ...result };
  terminal.finish(flags.json ? JSON.stringify(document) : text);
  process.exitCode = document.exitCode;
}
