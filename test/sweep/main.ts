/**
 * `npm run test:sweep -- [options]` fails every write of the commands in `pairs.ts` in turn.
 *
 * A clean reference run of each command gives its writes and the world that it should leave. Each
 * write has two cases: it is refused with 403 for the whole run, or performed with its reply lost.
 * One of the two is resumed, and the other is rolled back. `SWEEP_SEED` decides which.
 *
 * - The run with the fault exits 1 or 4. It may exit 3 only if nothing changed, and 0 only with the
 *   reference's world.
 * - The same command again exits 0, with the reference's world and an empty plan.
 * - `rollback` exits 0 with the earlier world. After a removal it may instead exit 1, if a secret,
 *   release, repository or Azure resource is gone. The removal must then still finish.
 * - In every case the bystanders are as they were planted, and no output holds a token.
 *
 * Cases that share a final comparison fail together, so run one alone with `--match`.
 */
import { parseArgs } from 'node:util';
import { SAVES_CPU } from '../lab/environment.js';
import { installTools } from '../lab/tools.js';
import { SEED } from './cases.js';
import { PAIRS } from './pairs.js';
import { sweep } from './sweep.js';

const { values } = parseArgs({
  options: {
    // Keys of `PAIRS`, with commas between them.
    pairs: { type: 'string', default: Object.keys(PAIRS).join(',') },
    // Only cases whose printed title matches this regular expression.
    match: { type: 'string' },
    // Only this many cases of each command, drawn by `SWEEP_SEED`.
    sample: { type: 'string' },
    // One share of the cases, as `1/4`. Each makes its own reference runs, so prefer `--jobs`.
    shard: { type: 'string' },
    // How many labs run at once.
    jobs: { type: 'string', default: '1' },
    // How many faults one run may carry. One fault can then hide another's effect.
    together: { type: 'string', default: '1' },
  },
});

function count(flag: string, text = ''): number {
  if (/^[1-9]\d*$/.test(text)) return Number(text);
  throw new Error(`--${flag} needs a whole number from 1 up, not "${text}".`);
}

function shardOf(text: string) {
  const [index, total] = text.split('/');
  const shard = { index: count('shard', index), count: count('shard', total) };
  if (shard.index > shard.count) throw new Error(`There is no shard ${text}.`);
  return shard;
}

const pairs = values.pairs.split(',');
const unknown = pairs.find((name) => !Object.hasOwn(PAIRS, name));
if (unknown !== undefined)
  throw new Error(`${unknown} is not one of: ${Object.keys(PAIRS).join(', ')}.`);

const options = {
  seed: SEED,
  pairs,
  pattern: values.match === undefined ? undefined : new RegExp(values.match, 'i'),
  sample: values.sample === undefined ? undefined : count('sample', values.sample),
  shard: values.shard === undefined ? undefined : shardOf(values.shard),
  jobs: count('jobs', values.jobs),
  together: count('together', values.together),
  print: console.log,
};

Object.assign(process.env, SAVES_CPU);
await installTools();
const started = Date.now();
const tally = await sweep(options);
const seconds = Math.round((Date.now() - started) / 1000);
if (tally.failures.length > 0) console.log(`\nFailures:\n\n${tally.failures.join('\n\n')}`);
console.log(
  `\n${tally.table()}\n\n${tally.results.length} cases in ${seconds}s, SWEEP_SEED=${SEED}`,
);
process.exitCode = tally.failures.length > 0 || tally.results.length === 0 ? 1 : 0;
