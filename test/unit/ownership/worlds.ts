/** Worlds for the example tests, which are closed after each. */
import { afterEach, expect } from '@jest/globals';
import { World, type WorldOptions } from './world.js';

const open: World[] = [];

afterEach(() => {
  for (const world of open.splice(0)) world.close();
});

export function newWorld(options?: WorldOptions): World {
  const world = new World(options);
  open.push(world);
  return world;
}

/** After an `up` with the environments dev and prod. */
export async function installed(options?: WorldOptions): Promise<World> {
  const world = newWorld(options);
  const { exitCode, errors } = await world.run({ name: 'up' });
  expect({ exitCode, errors }).toEqual({ exitCode: 0 });
  return world;
}
