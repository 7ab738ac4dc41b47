import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { printable } from '../../../lib/scheduler/text/findings.js';
import { previewMarkdown, previewText } from '../../../lib/scheduler/text/preview.js';
import {
  clusterType,
  configMap,
  filesOf,
  PIN,
  plane,
  policy,
  readFiles,
  target,
  template,
  workload,
  writeFiles,
} from './plane.js';
import { previewIn, scratchFolders } from './support.js';

const scratch = scratchFolders();
const PLANE = plane('dev', {
  teams: { team: [workload('app', [target('web', 'dev', { manifests: {} })])] },
  own: [
    clusterType('edge', { region: 'eu' }),
    clusterType('core', { region: 'us' }),
    policy('europe', {}, { matchLabels: { region: 'eu' } }),
    configMap('a', { SIZE: 'small', URL: 'https://example.com' }),
    configMap('b', { SIZE: 'large' }, { region: 'eu' }),
  ],
});
const GITOPS = {
  'README.md': 'Kept',
  '.github/tracking/Promoted_Commit_Id': PIN,
  'core/README.md': 'Any text',
  'edge/README.md': 'Any text',
  'edge/app-web/namespace.yaml': 'name: dev-edge-app-web\n',
  'edge/app-web/platform-config.yaml': 'SIZE: small\nURL: https://example.com\n',
  'old/app-web/namespace.yaml': 'name: old\n',
};

test('the text has the table, and the diff with deletions first', async () => {
  expect(previewText(await previewIn(scratch(), filesOf(PLANE), {}, GITOPS))).toBe(`Environment dev
  Read from dev, main, team.

  Target   Cluster type  Policy
  app-web  edge          europe

- old/app-web/namespace.yaml
    -name: old
~ edge/app-web/platform-config.yaml
    @@ -1,2 +1,2 @@
    -SIZE: small
    +SIZE: large
     URL: https://example.com
+ edge/app-web/reconciler.yaml
    +name: dev-edge-app-web

1 to delete, 1 to update, 1 to add, 4 unchanged on dev of acme/gitops.

app-web loses its cluster type old in dev. Members of that type report a
failure, and go on running it until they get another type.
The configuration of app-web changes on the edge clusters of dev, and the
template restarts no pod for that.

0 errors, 0 warnings.`);
});

test('--workload says why not elsewhere, and where each value is from', async () => {
  expect(previewText(await previewIn(scratch(), filesOf(PLANE), { workload: 'app' }))).toContain(`
app-web does not run on core
  policy europe wants a cluster type with region=eu, and this one has region=us
app-web runs on edge, by policy europe
  SIZE = "large"
    from dev:configmap-b.yaml:9
    over dev:configmap-a.yaml:8
  URL = "https://example.com"
    from dev:configmap-a.yaml:9
`);
});

test.each([
  [{ workload: 'ap' }, 'The nearest is app.'],
  [{ env: 'prod' }, 'Give --env one of: dev.'],
  [{ source: 'gitops' }, 'Write --source owner/name=../folder.'],
])('%j is wrong usage', async (options, remedy) => {
  await expect(previewIn(scratch(), filesOf(PLANE), options)).rejects.toMatchObject({
    exitCode: 2,
    problems: [{ remedy }],
  });
});

test('a mistyped --source gets a warning with the nearest repository', async () => {
  const unused = async (source: string) =>
    (
      await previewIn(scratch(), filesOf(PLANE), { source: ['acme/gitops=gitops', source] })
    ).findings.filter(({ rule }) => rule === 'source-unused');

  expect(await unused('Acme/GitOps=gitops')).toEqual([]);
  expect(await unused('acme/gitpos=gitops')).toMatchObject([
    {
      severity: 'warning',
      message: expect.stringContaining('acme/gitpos'),
      fix: expect.stringContaining('acme/gitops'),
    },
  ]);
});

test('the longest names fit 80 columns, and lose no letter', async () => {
  const long = plane('dev', {
    own: [clusterType('q'.repeat(63)), policy('z'.repeat(63))],
    teams: { team: [workload('x', [target('x'.repeat(61), 'dev')])] },
  });
  const [, table = ''] = previewText(await previewIn(scratch(), filesOf(long))).split('\n\n');
  expect(Math.max(...table.split('\n').map((line) => line.length))).toBe(80);
  expect(['x', 'q', 'z'].map((letter) => table.split(letter).length - 1)).toEqual([62, 63, 63]);
});

test('what a repository says stays text', async () => {
  const text = '```\n<img src=x>\n\u001b[2J\n';
  const main = [template('name', []), template('config', [text], 'sh')];
  const own = [...PLANE.own, configMap('c', { A: 'a: x`<b>' })];
  const result = await previewIn(scratch(), filesOf({ ...PLANE, main, own }));
  const markdown = previewMarkdown(result);
  expect(markdown).toContain('````diff\n+```\n+<img src=x>\n+\\x1b[2J\n````');
  expect(markdown).toMatch(/^- \*\*warning\*\* `` dev:configmap-c.yaml:8: .*<b>.* ``$/m);
  expect(previewText(result)).toContain('+\\x1b[2J');
});

test("Markdown stays within a job's summary, and keeps the totals", async () => {
  const main = [template('name', []), template('config', ['{{ repeat 1100000 "x" }}'], 'sh')];
  const markdown = previewMarkdown(await previewIn(scratch(), filesOf({ ...PLANE, main })));
  expect(markdown.length).toBeLessThan(2 ** 20);
  expect(markdown).toMatch(/6 to add[^]*The rest does not fit/);
});

test('--out replaces an earlier preview, and nothing else', async () => {
  const cwd = scratch();
  await previewIn(cwd, filesOf(PLANE), { out: 'out' });
  const renamed = { ...PLANE, teams: { team: [workload('app', [target('api', 'dev')])] } };
  await previewIn(cwd, filesOf(renamed), { out: 'out' });
  expect(
    Object.keys(readFiles(join(cwd, 'out'))).filter((path) => path.includes('reconciler')),
  ).toEqual(['dev/edge/app-api/reconciler.yaml']);

  const edit = { 'dev/edge/app-api/namespace.yaml': 'edited' };
  writeFiles(join(cwd, 'out'), edit);
  await expect(previewIn(cwd, {}, { out: 'out' })).rejects.toThrow('namespace.yaml is in the way');
  expect(readFiles(join(cwd, 'out'))).toMatchObject(edit);

  const theirs = { 'edge/README.md': 'Any text', 'edge/app-web/namespace.yaml': 'theirs' };
  writeFiles(join(cwd, 'checkout/dev'), theirs);
  await expect(previewIn(cwd, {}, { out: 'checkout' })).rejects.toMatchObject({ exitCode: 2 });
  expect(readFiles(join(cwd, 'checkout/dev'))).toEqual(theirs);
});

test('a character that reverses text is shown by its code', () => {
  expect(printable('a\u202Eb\x1b')).toBe('a\\u202eb\\x1b');
});
