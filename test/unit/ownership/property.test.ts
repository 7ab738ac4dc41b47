import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { statusOf } from '../../../lib/services/http.js';
import './instant-sleep.js';
import { brokenPromises } from './promises.js';
import { act, type Action, ACTIONS, ENVIRONMENTS, NAMESPACES, REPOSITORIES } from './teammate.js';
import type { Command, Run } from './world.js';

const { World } = await import('./world.js');

/** For a longer search, set OWNERSHIP_SEED and OWNERSHIP_RUNS. */
const seed = Number(process.env.OWNERSHIP_SEED ?? 1);
const numRuns = Number(process.env.OWNERSHIP_RUNS ?? 30);

const one = fc.constantFrom;
const sometimes = <T>(value: fc.Arbitrary<T>, inEvery: number) =>
  fc.oneof({ weight: inEvery - 1, arbitrary: fc.constant(undefined) }, value);

const deedOf = (...actions: Action[]) =>
  fc.record({
    action: one(...actions),
    repository: one(...REPOSITORIES),
    environment: one(...ENVIRONMENTS),
    namespace: one(...NAMESPACES),
  });
const deed = deedOf(...(Object.keys(ACTIONS) as Action[]));
type Deed = typeof deed extends fc.Arbitrary<infer T> ? T : never;

const faultWithin = (writes: number) =>
  fc.record({
    how: one('refusal', 'lost reply', 'kill before', 'kill after'),
    at: fc.nat(writes),
  });

const step = fc.record({
  before: fc.array(deed, { maxLength: 2 }),
  name: one('up', 'env add', 'env remove', 'destroy'),
  /** Whether a rollback takes its place, if the last command failed. */
  undoes: one(true, true, false),
  environment: one(...ENVIRONMENTS),
  deletesMore: fc.boolean(),
  allowDestroy: one(false, false, true),
  answer: one('--yes', '--yes', '--yes', 'yes', 'yes', 'yes', 'no', 'nobody'),
  fault: sometimes(faultWithin(9), 2),
  outage: sometimes(one(/secrets$/, /ingresses$/, /\/apis$/, /resources$/, /compare|commits/), 8),
  atPrompt: sometimes(deed, 2),
  beforeApply: sometimes(deedOf('push a new branch'), 5),
});

const history = fc.record({
  options: fc.record({ bringsCluster: fc.boolean(), losesStateOnKill: fc.boolean() }),
  /** A first `up` makes about 60 writes. */
  firstFault: fc.option(faultWithin(60), { nil: undefined, freq: 3 }),
  steps: fc.array(step, { minLength: 1, maxLength: 4, size: 'max' }),
  /** Every history ends in a removal, where a mistaken claim to something does its harm. */
  last: fc.record({ before: fc.array(deed, { maxLength: 2 }), deletesMore: fc.boolean() }),
});

function eventsOf({ name }: Command, { exitCode, struck, writes, kept }: Run): string[] {
  return [
    `exit ${exitCode}`,
    ...(exitCode === 0 && writes.length > 0 ? [`${name} done`] : []),
    ...(struck ? [struck] : []),
    ...writes.filter(({ action }) => action === 'delete').map(({ item }) => `deleted ${item.kind}`),
    ...(kept ?? []).filter((line) => !line.includes('--delete-')).map(() => 'kept'),
  ];
}

test(`no history costs the team anything, deletes unlisted, or changes on exit 3 (seed ${seed})`, async () => {
  const seen = new Set<string>();
  const property = fc.asyncProperty(history, async ({ options, firstFault, steps, last }) => {
    const world = new World(options);
    const tryTo = (what: Deed | undefined) => (): void => {
      try {
        if (what) act(world, what.action, what);
      } catch (error) {
        if (statusOf(error) === undefined) throw error;
      }
    };
    const told: string[] = [];
    let hasFailed = false;
    const run = async (command: Command, before: readonly Deed[] = []): Promise<void> => {
      for (const what of before) tryTo(what)();
      const result = await world.run(command);
      hasFailed = result.exitCode === 1 || result.exitCode === 'killed';
      for (const event of eventsOf(command, result)) seen.add(event);
      told.push(`${command.name}: exit ${result.exitCode} ${result.errors?.[0]?.message ?? ''}`);
      const broken = brokenPromises(command, result);
      if (broken.length > 0) throw new Error([...told, ...broken].join('\n'));
    };
    try {
      await run({ name: 'up', fault: firstFault });
      for (const { before, atPrompt, beforeApply, undoes, ...rest } of steps) {
        const name = hasFailed && undoes ? 'rollback' : rest.name;
        // Adding an environment that is there already would only be another `up`.
        const isThere = world.state.ownsEnvironment(rest.environment);
        const environment = name === 'env add' && isThere ? 'qa' : rest.environment;
        const meanwhile = { atPrompt: tryTo(atPrompt), beforeApply: tryTo(beforeApply) };
        await run({ ...rest, ...meanwhile, name, environment }, before);
      }
      await run({ name: 'destroy', allowDestroy: true, ...last }, last.before);
    } finally {
      world.close();
    }
  });
  // Without bias, a fault is as likely at the last write as at the first.
  await fc.assert(property, { seed, numRuns, unbiased: true, includeErrorInReport: true });

  const expected = [
    ...['exit 0', 'exit 1', 'exit 3', 'exit killed', 'kept'],
    ...['refusal', 'lost reply', 'kill before', 'kill after'],
    ...['up', 'env add', 'env remove', 'rollback', 'destroy'].map((name) => `${name} done`),
    ...['repository', 'branch', 'file', 'variable', 'secret', 'label', 'environment']
      .concat('Namespace', 'Deployment', 'Kustomization', 'cluster', 'group')
      .map((kind) => `deleted ${kind}`),
  ];
  expect(expected.filter((event) => !seen.has(event))).toEqual([]);
});
