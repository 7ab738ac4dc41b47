import { describe, expect, test } from '@jest/globals';
import { chooseToken, type MainToken } from '../../lib/services/credentials/main-token.js';
import { Redactor } from '../../lib/base/redactor.js';
import { type GitHubToken, NO_GITHUB_TOKEN } from '../../lib/services/credentials/tokens.js';
import type { Io, Prompts } from '../../lib/base/io.js';

const NARROW: MainToken = {
  value: 'ghp_the-main-token',
  source: 'GITHUB_TOKEN',
  variable: 'GITHUB_TOKEN',
  scopes: ['repo', 'workflow'],
  mayBeStored: false,
};
const BROAD = { ...NARROW, scopes: ['admin:org', 'repo', 'workflow'] };
const inVariable = (value: string): GitHubToken => ({
  value,
  source: 'GH_REPO_TOKEN',
  variable: 'GH_REPO_TOKEN',
});

/** With `answers`, a person is there to give them. */
async function choose(main: MainToken, given?: GitHubToken, answers?: (string | boolean)[]) {
  const asked: string[] = [];
  const answer = async (message: string) => (asked.push(message), answers!.shift());
  const prompts = answers && { text: ({ message }: any) => answer(message), confirm: answer };
  const io: Io = {
    tell: () => undefined,
    prompts: prompts as Prompts | undefined,
    signal: new AbortController().signal,
    secrets: new Redactor({}),
    onClose: () => undefined,
  };
  return { ...(await chooseToken('scheduler', given, main, io)), asked };
}

test.each([[['repo', 'workflow']], [['repo']], [['public_repo', 'repo', 'repo:status']]])(
  'a main token with %j is stored with no question',
  async (scopes) => {
    for (const given of [undefined, inVariable(NARROW.value)])
      expect(await choose({ ...NARROW, scopes }, given, [])).toMatchObject({
        value: NARROW.value,
        asked: [],
      });
  },
);

describe.each<[string, Partial<MainToken>]>([
  ...['delete_repo', 'admin:org', 'read:org', 'gist', 'admin:repo_hook', 'a_new_scope'].map(
    (scope): [string, Partial<MainToken>] => [scope, { scopes: ['repo', 'workflow', scope] }],
  ),
  ['lists no scopes', { value: 'github_pat_the-main-token', scopes: undefined }],
  ['lists blank scopes', { scopes: [''] }],
  ['comes from gh', { source: 'gh' }],
])('a main token (%s)', (_name, changes) => {
  const main = { ...NARROW, ...changes };

  test.each([
    ['in place of an unset one', undefined],
    ['when it is given again', inVariable(main.value)],
  ])('needs consent %s', async (_how, given) => {
    expect(await choose(main, given)).toMatchObject({
      code: 'CREDENTIAL_MISSING',
      remedy: expect.stringMatching(/https:\/\/github\.com\/.*Contents.*--store-main-token/),
    });
    expect(await choose({ ...main, mayBeStored: true }, given)).toMatchObject({
      value: main.value,
    });
  });
});

test("another token in the purpose's variable is a person's choice", async () => {
  expect(await choose(BROAD, inVariable('ghp_another'))).toMatchObject({ value: 'ghp_another' });
});

test("an app's token never stands in", async () => {
  const app = { ...NARROW, value: 'ghs_of-an-app', scopes: undefined, mayBeStored: true };
  expect(await choose(app)).toMatchObject({
    message: expect.stringContaining('expires within hours'),
    remedy: expect.not.stringContaining('--store-main-token'),
  });
});

describe('a person', () => {
  test('is asked for a narrow token, with a link and its rights', async () => {
    expect(await choose(BROAD, undefined, ['ghp_typed-token'])).toMatchObject({
      value: 'ghp_typed-token',
      asked: [expect.stringMatching(/https:\/\/github\.com\/settings\/\S+ with Contents read/)],
    });
  });

  test('who pastes the main token is asked whether to store it', async () => {
    const pasting = (isYes: boolean) => choose(BROAD, undefined, [BROAD.value, isYes]);
    expect(await pasting(true)).toMatchObject({ value: BROAD.value });
    expect(await pasting(false)).toMatchObject({ code: 'CREDENTIAL_MISSING' });
  });

  test('who answers nothing gives no consent', async () => {
    expect(await choose(BROAD, undefined, [''])).toMatchObject({ code: 'CREDENTIAL_MISSING' });
  });
});

test('the link for a missing main token makes one that may be stored', async () => {
  const scopes = /\?scopes=(\S+)/.exec(NO_GITHUB_TOKEN.remedy)![1]!.split(',');
  expect(await choose({ ...NARROW, scopes })).toMatchObject({ value: NARROW.value });
});
