import { setTimeout as sleep } from 'node:timers/promises';
import { eventually } from '../lab/eventually.js';
import { differences, type Facts, type World } from './world.js';

type Look = () => Promise<World>;

/** Longer than the period of the stand-in controllers. */
const QUIET_MS = 3000;
const CATCH_UP_SECONDS = 30;
const MOST_SHOWN = 12;

/** The ways to compare two worlds. */
export const AS = {
  /** Made again, perhaps by another run: ids and marks may differ. */
  equivalent: ({ portable }: World) => portable,
  /** The very same things, but a file that came and went leaves two commits on `main`. */
  restored: ({ exact }: World) =>
    Object.fromEntries(
      Object.entries(exact).filter(([path]) => !path.endsWith('/refs/heads/main/commit')),
    ),
  untouched: ({ exact }: World) => exact,
};

function requireSame(complaint: string, expected: Facts, actual: Facts): void {
  const paths = differences(expected, actual);
  if (paths.length === 0) return;
  const show = (value?: string) => JSON.stringify(value?.slice(0, 80)) ?? 'nothing';
  const lines = paths
    .slice(0, MOST_SHOWN)
    .map((path) => `  ${path}: expected ${show(expected[path])}, found ${show(actual[path])}`);
  throw new Error([`${complaint} (${paths.length} differences):`, ...lines].join('\n'));
}

/** Gives the controllers time to catch up, and throws the differences that remain. */
export async function expectWorld(
  look: Look,
  expected: World,
  view: (world: World) => Facts,
  complaint: string,
): Promise<void> {
  const seconds = view === AS.untouched ? 0 : CATCH_UP_SECONDS;
  await eventually(async () => requireSame(complaint, view(expected), view(await look())), seconds);
}

/** The world once the object `arrives` is there and nothing moves any more. */
export function settled(look: Look, arrives?: string): Promise<World> {
  return eventually(async () => {
    const world = await look();
    if (arrives && !world.exact[`cluster/${arrives}/exists`])
      throw new Error(`${arrives} did not arrive.`);
    const ending = Object.keys(world.exact).find((path) => path.endsWith('/terminating'));
    if (ending) throw new Error(`Still waiting for ${ending}.`);
    await sleep(QUIET_MS);
    requireSame('The world does not settle', world.exact, (await look()).exact);
    return world;
  }, 90);
}
