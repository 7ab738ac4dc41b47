/** Lints and type-checks the workflows' Python, with the lab's tools. */
import { execa } from 'execa';
import { installTools, obstacle, PROJECT, tool } from './lab/tools.js';

// In CI on Linux, `npm test` fails for the same reason.
const reason = await obstacle();
if (reason) console.log(`The scripts were not checked. ${reason}`);
else {
  await installTools();
  const run = execa({ cwd: PROJECT, stdio: 'inherit', reject: false });
  const results = [await run`${tool('ruff')} check`, await run`${tool('mypy')}`];
  process.exitCode = Number(results.some(({ failed }) => failed));
}
