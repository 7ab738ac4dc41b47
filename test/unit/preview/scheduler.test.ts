import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { parse } from 'yaml';
import { README_TEXT, TRACKING_FILE } from '../../../lib/scheduler/model/schedule/files.js';
import { CASES } from './cases.js';
import { filesOf, PIN, plane, readFiles } from './plane.js';
import { previewIn, scratchFolders, testWithKubectl } from './support.js';

const SEEN = parse(readFileSync(new URL('scheduler.yaml', import.meta.url), 'utf8'));
const scratch = scratchFolders();

test.each(CASES)('$environment gives what the real scheduler gave', async (given) => {
  const cwd = scratch();
  const { environments, exitCode } = await previewIn(cwd, filesOf(given), { out: 'out' });
  const out = join(cwd, 'out', given.environment);
  const seen = SEEN[given.environment];
  if (seen === 'fails') {
    expect([exitCode, environments[0]!.verdict, existsSync(out)]).toEqual([3, 'blocked', false]);
    return;
  }
  const files = Object.entries<string>(seen).map(([path, text]) => [path, text ?? README_TEXT]);
  expect(readFiles(out)).toEqual({ ...Object.fromEntries(files), [TRACKING_FILE]: PIN });
});

async function arriving(data: string) {
  const head =
    'apiVersion: v1\nkind: ConfigMap\nmetadata: { name: a, labels: { platform-config: "true" } }';
  const { environments } = await previewIn(scratch(), {
    ...filesOf(plane('dev')),
    'dev/a.yaml': `${head}\ndata:\n${data}`,
  });
  return parse(environments[0]!.files.find(({ path }) => path.endsWith('config.yaml'))!.content!);
}

// Both were seen with Flux 2.7.5's controllers.
test('a block at the very end of a file has no final line break', async () => {
  expect(await arriving('  A: |\n    text')).toEqual({ A: 'text' });
  expect(await arriving('  A: |\n    text\n')).toEqual({ A: 'text\n' });
});

testWithKubectl(
  'Kustomize changes a date and a folded block, also with no kustomization',
  async () => {
    expect(await arriving('  DAY: 2024-01-02\n')).toEqual({ DAY: '2024-01-02T00:00:00Z' });
    expect(await arriving('  FOLD: >\n    one\n      more\n    two\n')).toEqual({
      FOLD: 'one\n\n  more\ntwo\n',
    });
  },
);
