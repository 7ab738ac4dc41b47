/** Which holds cd.yaml copies, on a real git history. */
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { execaSync } from 'execa';
import { holdFile } from '../../../lib/fleet/workloads/holds.js';
import { python, withPython } from './script.js';

const PROGRAM = `
import json, promote, stamp, sys
folder, environment, commit, declared, pinned, promoted = json.load(sys.stdin)
branch = promote.Branch.__new__(promote.Branch)
branch.folder, branch.branch = folder, environment
settings = {"ENVIRONMENT": environment, "COMMIT": commit, "GITHUB_SERVER_URL": "", "GITOPS": ""}
try:
    print(json.dumps(promote.Promoter(settings, None, branch).holds(declared, pinned, promoted)))
except promote.Failed as error:
    print(json.dumps(str(error)))`;
const DECLARED = 'dev.yaml prod.yaml stage.yaml';
const [FIRST, SECOND, THIRD, BAD, GOOD] = [...'123bc'].map((digit) => digit.repeat(40)) as [
  string,
  string,
  string,
  string,
  string,
];
const { name, text } = holdFile('shop', { commit: BAD }, { commit: GOOD, tag: 'v1' });
const HOLD = { [`holds/${name}.yaml`]: text };

withPython('a hold', () => {
  const folder = mkdtempSync(join(tmpdir(), 'holds-'));
  const git = (...args: string[]) =>
    execaSync('git', ['-c', 'user.name=test', '-c', 'user.email=test@invalid', ...args], {
      cwd: folder,
    });
  function commitToDev(files: Record<string, string>) {
    for (const [path, content] of Object.entries(files)) {
      mkdirSync(dirname(join(folder, path)), { recursive: true });
      writeFileSync(join(folder, path), content);
    }
    git('add', '--all');
    git('commit', '--message', 'Change');
    git('update-ref', 'refs/remotes/origin/dev', 'HEAD');
  }
  const pin = (commit: string) => {
    const program = `import stamp; print(stamp.promotion_files(stamp.Promotion("1", "${commit}", "dev", "stage", "${DECLARED}"), [])["promotion.yaml"])`;
    commitToDev({ 'promotion.yaml': python(['-c', program], {}) });
  };
  const targets = (manifests: object) =>
    ['dev', 'stage', 'prod'].map((environment) => ({
      kind: 'DeploymentTarget',
      metadata: { labels: { workload: 'shop' } },
      spec: { environment, manifests },
    }));
  const carried = ({
    to = 'stage',
    commit = FIRST,
    declared = DECLARED,
    has = GOOD,
    gets = { commit: BAD } as object,
  }) => {
    const input = JSON.stringify([
      folder,
      to,
      commit,
      declared,
      targets({ commit: has }),
      targets(gets),
    ]);
    return JSON.parse(python(['-c', PROGRAM], { input }));
  };

  beforeAll(() => {
    git('init', '--quiet');
    pin(FIRST);
    commitToDev(HOLD);
    pin(SECOND);
    rmSync(join(folder, 'holds'), { recursive: true });
    commitToDev({});
    pin(THIRD);
  });
  afterAll(() => rmSync(folder, { recursive: true }));

  test.each([
    ['the commit that it let pass', {}],
    ['a later commit, even if it was deleted after that had passed', { commit: SECOND }],
    [
      'a commit that takes another way since the chain changed',
      { to: 'qa', declared: `${DECLARED} qa.yaml` },
    ],
  ])('travels with %s', (_, given) => expect(carried(given)).toEqual(HOLD));

  test.each([
    ['the commit ran without it', { commit: THIRD }],
    ['the environment has that release already', { has: BAD }],
    ['the commit releases it again', { gets: { commit: BAD, attempt: '2' } }],
    ['another environment lies between', { to: 'prod' }],
  ])('stays behind if %s', (_, given) => expect(carried(given)).toEqual({}));

  test('stops the promotion where a kustomization would leave it out', () => {
    writeFileSync(join(folder, 'kustomization.yaml'), 'resources: [promotion.yaml]\n');
    expect(carried({})).toContain(`Copy holds/${name}.yaml`);
  });
});
