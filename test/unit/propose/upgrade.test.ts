import { describe, expect, test } from '@jest/globals';
import { decide } from '../../../lib/fleet/upgrade/decide.js';
import * as releases from '../../../lib/fleet/upgrade/releases.js';

test('`npm run record-templates` has recorded every starter file as it is now', () => {
  const { texts } = releases.releasedTexts();
  const folders = Object.keys(releases.FOLDERS) as releases.TemplateFolder[];
  const sources = folders.flatMap((folder) =>
    releases.sourcesIn(folder).map(([path, source]) => [`${folder}/${path}`, source] as const),
  );

  expect(sources.length).toBeGreaterThan(10);
  const unrecorded = sources.filter(([file, source]) => texts[file]?.at(-1)?.join('\n') !== source);
  expect(unrecorded.map(([file]) => file)).toEqual([]);
});

describe('a starter file', () => {
  const OLD = 'name: cd\non: push\nenv: {}\njobs: 1\n';
  const NEW = OLD.replace('jobs: 1', 'jobs: 2');
  const rename = (text: string) => text.replace('cd', 'ours');
  const crlf = (text: string) => text.replaceAll('\n', '\r\n');
  const version = (id: string, text: string) => ({
    id,
    text,
    matches: (other: string) => other.replaceAll('\r\n', '\n') === text,
  });
  const versions = [version('old', OLD), version('new', NEW)];
  const left = (reason: string) => ({ action: 'leave', reason });

  test.each<[string, { text?: string; was?: string[]; recorded?: string; path?: string }, object]>([
    ['never edited', { text: OLD }, { action: 'replace', text: NEW }],
    ['saved on Windows', { text: crlf(OLD) }, { action: 'replace', text: crlf(NEW) }],
    [
      'prose saved with a byte-order mark',
      { text: `\uFEFF${OLD}`, path: 'README.md' },
      { action: 'replace', text: `\uFEFF${NEW}` },
    ],
    ['current', { text: NEW }, { action: 'keep' }],
    ['edited', { text: rename(OLD), was: [OLD] }, { action: 'merge', text: rename(NEW) }],
    ['edited since it was current', { text: rename(NEW), was: [NEW, OLD] }, { action: 'keep' }],
    ['upgraded and then reverted', { text: OLD, recorded: 'new' }, { action: 'keep' }],
    ['edited in the same line', { text: OLD.replace('1', '3'), was: [OLD] }, left('conflict')],
    ['edited prose', { text: rename(OLD), was: [OLD], path: 'README.md' }, left('conflict')],
    ['no YAML once merged', { text: `jobs: 0\n${OLD}`, was: [OLD] }, left('conflict')],
    ['never ours', { text: rename(OLD), was: ['name: theirs\n'] }, left('foreign')],
    ['deleted', { was: [OLD] }, left('deleted')],
    ['from a later release', { text: OLD, recorded: 'later' }, left('newer')],
    ['never there', {}, { action: 'missing' }],
  ])('that is %s', async (_, { text, was = [], recorded, path = 'cd.yaml' }, decision) => {
    const file = { path, versions, current: versions[1]!, isAddition: false };
    async function* history() {
      yield* was;
    }
    expect(await decide(file, { text, recorded, history })).toEqual(decision);
  });
});

test.each(Object.keys(releases.FOLDERS) as releases.TemplateFolder[])(
  "each file of %s is recognized with another installation's names, and not once it is edited",
  (folder) => {
    const filesOf = (controlPlane: string, gitops: string, environment: string) =>
      releases.starterFiles(
        folder,
        { controlPlane, gitops, environment },
        { firstRelease: [], texts: {} },
      );
    const theirs = filesOf('fork/control.plane', 'fork/git-ops', 'qa');

    for (const [index, { current }] of filesOf('a/b', 'a/c', 'dev').entries()) {
      const { text } = theirs[index]!.current;
      const edited = [`${text}\n`, `\n${text}`, text.replace(/fork\/|$/, 'a b')];
      expect([text, ...edited].map(current.matches)).toEqual([true, false, false, false]);
    }
  },
);
