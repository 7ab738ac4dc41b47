import { createHash } from 'node:crypto';
import type { Fault } from '../lab/traffic.js';
import type { Command } from './pairs.js';
import { keyOf, type Write } from './writes.js';

export interface Case {
  title: string;
  command: Command;
  write: Write;
  mode: 'refused' | 'lost';
  recovery: 'resume' | 'rollback';
}

export interface Selection {
  seed: string;
  /** Matched against a case's title. */
  pattern?: RegExp;
  /** `index` counts from 1. */
  shard?: { index: number; count: number };
  /** How many cases of each command to draw. */
  sample?: number;
}

export const SEED = process.env.SWEEP_SEED || '1';

const draw = (...words: string[]) =>
  createHash('sha256').update(words.join('\n')).digest().readUInt32BE();

/** Two cases a write: one is resumed and one rolled back, and the seed says which. */
export function casesOf(command: Command, writes: Write[], seed: string): Case[] {
  return writes.flatMap((write) => {
    const name = `${command.name}: ${write.key}${write.earlier ? ` #${write.earlier + 1}` : ''}`;
    return (['refused', 'lost'] as const).map((mode, index): Case => {
      const recovery = draw(seed, name) % 2 === index ? 'resume' : 'rollback';
      return { title: `${name}, ${mode}, ${recovery}`, command, write, mode, recovery };
    });
  });
}

/** Chooses by title and never by position, since each shard sees the writes in its own order. */
export function select(cases: Case[], { seed, pattern, shard, sample }: Selection): Case[] {
  const drawn = cases
    .filter(({ title }) => pattern?.test(title) ?? true)
    .toSorted((first, second) => draw(seed, first.title) - draw(seed, second.title))
    .slice(0, sample)
    .filter(({ title }) => !shard || draw(title) % shard.count === shard.index - 1);
  return cases.filter((one) => drawn.includes(one));
}

/** A refusal lasts for the whole run, as a missing permission would. A reply is lost once. */
export function faultOf({ write, mode }: Case): Fault {
  return {
    service: write.service,
    path: '',
    when: (request) => keyOf(request) === write.key,
    skip: write.earlier,
    ...(mode === 'refused' ? { status: 403 } : { drop: true, after: true, times: 1 }),
  };
}
