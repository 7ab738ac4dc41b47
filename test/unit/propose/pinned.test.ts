import { describe, expect, test } from '@jest/globals';
import { formatMessage } from '../../../lib/cli/format.js';
import type { Sync } from '../../../lib/scheduler/model/read/sync.js';
import { copyTargets } from '../../../lib/fleet/workloads/copy.js';
import { manifestsIn } from '../../../lib/fleet/workloads/find.js';
import { unpinnedIn } from '../../../lib/fleet/workloads/images.js';
import { releasePreview, releaseWords } from '../../../lib/fleet/workloads/release-text.js';
import type { ReleasePlan } from '../../../lib/fleet/workloads/release.js';
import { atCommit, targetsIn, targetsText } from '../../../lib/fleet/workloads/target-file.js';

const REPO = 'https://github.com/acme/shop';
const copy = (fields: object, labels = {}, configSchemas: string[] = []) => {
  const target = { name: 'web', environment: 'dev', manifests: { repo: REPO }, ...fields };
  const spec = { configSchemas, deploymentTargets: [target, { ...target, environment: 'qa' }] };
  return copyTargets({ name: 'shop', labels, spec }, 'retail', ['dev']);
};

describe("a copy of a Workload's targets", () => {
  test("has the scheduler's names, labels and schemas, and no claim of the team's", () => {
    const fields = {
      labels: { tier: 'web', zone: 'a', workload: 'bank' },
      manifests: { repo: REPO, commit: 'a'.repeat(40) },
      configSchemas: ['{}'],
    };
    const labels = {
      zone: 'b',
      workspace: 'platform',
      'kustomize.toolkit.fluxcd.io/reconcile': 'disabled',
    };

    expect(copy(fields, labels, ['true'])).toEqual([
      {
        name: 'shop-web',
        labels: { tier: 'web', zone: 'b', workload: 'shop', workspace: 'retail' },
        environment: 'dev',
        manifests: { repo: REPO },
        configSchemas: ['{}', 'true'],
      },
    ]);
  });

  test.each<[object, RegExp]>([
    [{ manifests: { repo: REPO, values: '{{ .Labels }}' } }, /template text/],
    [{ manifests: { repo: REPO, '{{ 1 }}': '' } }, /template text/],
    [
      { manifests: { repo: 'https://x:hunter2@github.com/acme/shop' } },
      /^(?!.*hunter2).*credential/,
    ],
    [{ configSchemas: ['{"$ref": "https://schemas.test/a.json"}'] }, /refers to a file or URL/],
  ])('is refused with %j', (fields, reason) => {
    expect(() => copy(fields)).toThrow(reason);
  });

  test.each(['1'.repeat(40), `${'1'.repeat(37)}e10`])('keeps the commit %s as text', (commit) => {
    const written = copy({ labels: { canary: 'on' } }).map((one) => atCommit(one, commit));

    expect(targetsIn(manifestsIn(targetsText('shop', written)))).toMatchObject([
      { labels: { canary: 'on' }, manifests: { commit } },
    ]);
  });
});

describe('what a commit does not pin', () => {
  const unpinned = (apiVersion: string, kind: string, spec: object) => {
    const text = JSON.stringify({ apiVersion, kind, metadata: { name: 'web' }, spec });
    return unpinnedIn({ manifests: manifestsIn(text) } as unknown as Sync);
  };

  test('is an image with no version', () => {
    const moving = ['nginx', 'nginx:2-latest', 'nginx:stable', 'registry.test:5000/nginx'];
    const fixed = ['nginx:1.28', `nginx:latest@sha256:${'a'.repeat(64)}`];
    const containers = [...moving, ...fixed].map((image) => ({ image }));

    expect(unpinned('v1', 'Pod', { containers })).toEqual(moving.map((one) => `the image ${one}`));
  });

  test('is a range of chart versions, or a source that follows a branch', () => {
    const chart = (version: string) =>
      unpinned('helm.toolkit.fluxcd.io/v2', 'HelmRelease', {
        chart: { spec: { version, sourceRef: { kind: 'HelmRepository' } } },
      });
    const source = (ref: object) =>
      unpinned('source.toolkit.fluxcd.io/v1', 'GitRepository', { ref });

    expect([
      chart('1.x'),
      chart('1.2.3'),
      source({ branch: 'main' }),
      source({ tag: 'v1.0.0' }),
    ]).toEqual([['what HelmRelease web fetches'], [], ['what GitRepository web fetches'], []]);
  });
});

describe("a team's text", () => {
  const TEXT = '@octocat\n# <b>fixes #1</b> `` [a](b) \u001b[31m\u202E';
  const commits = { count: 30, commits: Array(30).fill({ id: 'c'.repeat(40), subject: TEXT }) };
  const change = {
    ...{ repository: 'acme/shop', branch: TEXT, from: 'a'.repeat(40), to: 'b'.repeat(40) },
    ...{ direction: 'diverged', environments: ['dev'], added: commits, removed: commits },
    images: { added: [TEXT], removed: [], complete: false },
  };
  const plan = {
    workload: 'shop',
    targets: [],
    rolledBackIn: [],
    changes: [change],
  } as unknown as ReleasePlan;

  test('is only ever code in the pull request of a release', () => {
    const warnings = [{ code: 'CONTROL_PLANE_DOUBTFUL', message: TEXT } as const];
    const { title, body, note } = releaseWords(plan, { ref: TEXT, warnings, isBrief: false });

    expect(title).toBe('Release shop bbbbbbb');
    expect(body.join('\n')).toMatch(/@octocat.*and 10 more.*other images may change/s);
    expect([note, ...body].join('\n').replace(/``` .*? ```/g, '')).not.toMatch(/[@<#]/);
  });

  test('steers no terminal, in a release or in an error', () => {
    const error = { type: 'error', code: 'USAGE', message: TEXT, remedy: TEXT } as const;

    for (const text of [releasePreview(plan), formatMessage(error)]) {
      expect(text).toContain('\\x1b[31m\\u202e');
      expect(text).not.toContain('\u001b[31m\u202E');
    }
  });
});
