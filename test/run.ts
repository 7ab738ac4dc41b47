import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { SAVES_CPU } from './lab/environment.js';
import { installTools, obstacle, PROJECT } from './lab/tools.js';

const run = execa({ cwd: PROJECT, env: SAVES_CPU, stdio: 'inherit', reject: false });
const JEST = ['run', '--silent', 'jest', '--'];
const IN_LAB = ['journey', 'e2e', 'recovery'];
const QUICK = ['--selectProjects', 'unit', 'journey'];

interface Outcome {
  success: boolean;
  passed: number;
  failed: number;
  skipped: number;
}
const NOTHING_RAN: Outcome = { success: false, passed: 0, failed: 1, skipped: 0 };

async function jest(args: string[]): Promise<Outcome> {
  const folder = await mkdtemp(join(tmpdir(), 'kalypso-test-'));
  const file = join(folder, 'results.json');
  // Each lab holds an API server and Terraform's providers.
  const workers = args.some((arg) => /^(-i|--runInBand|-w|--maxWorkers)\b/.test(arg))
    ? []
    : ['--maxWorkers=3'];
  const { failed } = await run('npm', [
    ...JEST,
    ...args,
    ...workers,
    '--json',
    `--outputFile=${file}`,
  ]);
  const results = await readFile(file, 'utf8').then(JSON.parse, () => undefined);
  await rm(folder, { recursive: true });
  if (!results) return { ...NOTHING_RAN, success: !failed, failed: Number(failed) };
  return {
    success: !failed,
    passed: results.numPassedTests,
    failed: results.numFailedTests + results.numRuntimeErrorTestSuites,
    skipped: results.numPendingTests + results.numTodoTests,
  };
}

async function withoutLab(args: string[], reason: string): Promise<Outcome> {
  const outcome = await jest([...args, '--ignoreProjects', ...IN_LAB]);
  const listing = [...JEST, ...args, '--listTests', '--ignoreProjects', 'unit'];
  const { stdout } = await execa('npm', listing, { cwd: PROJECT });
  const files = stdout.split('\n').filter((line) => line.endsWith('.test.ts'));
  console.log('\nSkipped, each file counted as one test:');
  for (const file of files) console.log(`  ${file.replace(PROJECT, '')}`);
  console.log(reason);
  outcome.skipped += files.length;
  if (process.env.CI !== 'true' || process.platform !== 'linux') return outcome;
  console.log('With CI=true on Linux the lab must run, so this counts as a failure.');
  return { ...outcome, success: false, failed: outcome.failed + 1 };
}

async function test(args: string[]): Promise<Outcome> {
  if ((await run('npm', ['run', '--silent', 'build'])).failed) return NOTHING_RAN;
  const reason = await obstacle();
  if (reason) return withoutLab(args, reason);
  // Here, so that the download does not count against the first test's time limit.
  await installTools();
  return jest(args);
}

const given = process.argv.slice(2);
const chosen = given.length > 0 || process.env.LAB_THOROUGH === '1' ? given : QUICK;
const { success, passed, failed, skipped } = await test(chosen).catch((error) => {
  console.error(error.message);
  return NOTHING_RAN;
});
console.log(`${passed} passed, ${failed} failed, ${skipped} skipped`);
process.exitCode = success ? 0 : 1;
