/** `npm run test:sweep -- [options]`. docs/lab.md describes the options. */
import { parseArgs } from 'node:util';
import { SAVES_CPU } from '../lab/environment.js';
import { installTools } from '../lab/tools.js';
import { SEED } from './cases.js';
import { PAIRS } from './pairs.js';
import { sweep } from './sweep.js';

const { values } = parseArgs({
  options: {
    pairs: { type: 'string', default: Object.keys(PAIRS).join(',') },
    match: { type: 'string' },
    sample: { type: 'string' },
    shard: { type: 'string' },
    jobs: { type: 'string', default: '1' },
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
