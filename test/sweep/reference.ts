import { settled } from './compare.js';
import type { Command, Pair } from './pairs.js';
import type { Stage } from './stage.js';
import type { World } from './world.js';
import { type Write, writesIn } from './writes.js';

/** What a command does when nothing fails. */
export interface Reference {
  command: Command;
  writes: Write[];
  finished: World;
}

export async function recordReferences(stage: Stage, pair: Pair): Promise<[Reference, Reference]> {
  const record = async (command: Command): Promise<Reference> => {
    const { requests } = await stage.succeed(command.line);
    const writes = writesIn(requests).filter(
      ({ service }) => service === (pair.service ?? service),
    );
    if (writes.length === 0) throw new Error(`${command.name} made no write to fail.`);
    const finished = await settled(stage.look, command.arrives);
    await stage.expectBystandersUnchanged();
    return { command, writes, finished };
  };
  return [await record(pair.create), await record(pair.remove)];
}
