import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { commandLine } from '../../base/command-line.js';
import type { Config } from '../../config/load.js';
import { describeState } from '../../config/state-location.js';
import { prepareWorkingFiles } from '../../config/working-files.js';
import { messageOf, refuse } from '../../base/errors.js';
import type { DirectChange } from '../resources/change.js';
import type { Installation } from './installation.js';

const LOCAL: Config['state'] = { backend: 'local', config: {} };

/** The move that an edit of `state` asks for. Until it is made, the stack uses the earlier place. */
export async function findStateMove(
  installation: Installation,
  mayMove: boolean,
): Promise<DirectChange | undefined> {
  const { target, loaded, io, stack } = installation;
  const { files } = target;
  const last = existsSync(files.lastBackend)
    ? (JSON.parse(readFileSync(files.lastBackend, 'utf8')) as Config['state'])
    : LOCAL;
  const from = target.state({ ...loaded, config: { ...loaded.config, state: last } });
  const to = stack.backend;
  if (isDeepStrictEqual(from, to)) return undefined;
  const [source, destination] = [describeState(from), describeState(to)];
  const reminder = from.backend === 'local' ? source : files.lastBackend;
  const goOnWithout = `Undo the edit of \`state\`. To go on with what ${destination} holds, move ${reminder} away.`;
  const remember = (): void => {
    prepareWorkingFiles(files);
    writeFileSync(files.lastBackend, JSON.stringify(loaded.config.state));
  };

  stack.backend = from;
  const before = await stack.state().catch((error: unknown) => {
    if (from.backend === 'local') throw error;
    const message = `The state was in ${source}, which cannot be read: ${messageOf(error)}`;
    return refuse('STATE_MOVED', message, goOnWithout);
  });
  stack.backend = to;
  const there = before.isEmpty ? before : await stack.state();
  // There is nothing to move, or a teammate has moved it already.
  if (before.isSameAs(there)) {
    remember();
    return undefined;
  }
  if (!there.isEmpty || there.foreign.length > 0)
    refuse('STATE_MOVED', `${source} and ${destination} hold different states.`, goOnWithout);
  if (!mayMove) {
    const remedy = `Run \`${commandLine('up')}\` to move it, or undo the edit of \`state\`.`;
    refuse(
      'STATE_MOVED',
      `The state is in ${source}, and the settings now say ${destination}.`,
      remedy,
    );
  }

  stack.backend = from;
  return {
    action: 'update',
    description: `move the state from ${source} to ${destination}`,
    when: 'before-plan',
    async run() {
      const moving = await stack.state();
      const backup = path.join(files.root, `before-move-${Date.now()}.tfstate`);
      writeFileSync(backup, JSON.stringify(moving.file), { mode: 0o600 });
      await stack.moveTo(to);
      if (!moving.hasContentsOf(await stack.state())) {
        const remedy = `Restore it from ${backup} with \`terraform state push\` in ${files.stack}.`;
        refuse(
          'STATE_UNREADABLE',
          `${destination} does not hold the whole state after the move.`,
          remedy,
        );
      }
      remember();
      installation.stateMove = undefined;
      io.tell({
        type: 'info',
        message: `The state is now in ${destination}. Its backup is ${backup}.`,
      });
    },
  };
}
