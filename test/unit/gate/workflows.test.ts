import { expect, test } from '@jest/globals';
import { parse } from 'yaml';
import { readFolder } from '../../../constructs/templates.js';

/** GitHub's limit for a step's `run`. */
const MOST_CHARACTERS = 21_000;

const jobs = ['control-plane', 'gitops']
  .flatMap((folder) => Object.entries(readFolder(folder)))
  .filter(([path]) => path.includes('.github/workflows/'))
  .flatMap(([path, text]) =>
    Object.entries<any>(parse(text).jobs).map(([id, job]): [string, any[]] => [
      `${id} in ${path}`,
      job.steps,
    ]),
  );

test.each(jobs)('the job %s fits GitHub, and has the scripts that it imports', (_, steps) => {
  const scripts: string[] = steps.map(({ run = '' }) => run);
  expect(Math.max(...scripts.map(({ length }) => length))).toBeLessThan(MOST_CHARACTERS);
  const text = scripts.join('\n');
  const imported = [...text.matchAll(/^from (\w+) import/gm)].map(([, name]) => `${name}.py`);
  const ours = imported.filter((file) => file in readFolder('scripts'));
  expect(ours.filter((file) => !text.includes(`cat > "$RUNNER_TEMP/${file}"`))).toEqual([]);
});
