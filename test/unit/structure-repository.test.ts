import { createHash } from 'node:crypto';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { Octokit } from '@octokit/rest';
import { pack } from 'tar-stream';
import { renderFolder } from '../render-folder.js';
import { validateRepository } from '../../lib/scheduler/index.js';
import {
  config,
  DECLARATION,
  edited,
  type Edits,
  environment,
  type Files,
  inside,
  PIN,
  SEEDED,
  sourcesAt,
  summary,
  under,
  VALUES,
} from './structure-fixture.js';

describe('a repository', () => {
  const LEAKS = sourcesAt('https://git.example/acme/app', 'leak');
  const LEAK = LEAKS.WorkloadRegistration;
  /** Files by `<repository>/<branch or commit>/<path>`. */
  const WORLD: Files = {
    ...under('plane', SEEDED),
    ...under(`plane/${PIN}`, inside('main', SEEDED)),
    ...under('plane/kalypso/sample', renderFolder('control-plane/sample', VALUES)),
    'gitops/dev/README.md': '',
  };
  let world: Files;
  let requests: string[];
  let intercept: ((url: string, response: ServerResponse) => unknown) | undefined;
  const refsByCommit = new Map<string, string>();

  async function tarball(files: Files): Promise<Buffer> {
    const archive = pack();
    archive.entry({ name: 'acme-plane-1234567/', type: 'directory' });
    for (const [name, content] of Object.entries(under('acme-plane-1234567', files))) {
      if (typeof content === 'object' && 'link' in content) {
        archive.entry({ name, type: 'symlink', linkname: content.link });
      } else archive.entry({ name }, content);
    }
    archive.finalize();
    return gzipSync(await buffer(archive));
  }

  const server = createServer(async (request, response) => {
    const url = decodeURIComponent(request.url ?? '');
    requests.push(url);
    if (intercept?.(url, response)) return;
    const json = (status: number, body: unknown = {}): unknown =>
      response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
    const [, name = '', route, ref = ''] =
      /^\/repos\/acme\/(\w+)(?:\/(git\/ref\/heads|tarball|download|branches)\/?(.*))?/.exec(url) ??
      [];
    const files = inside(`${name}/${refsByCommit.get(ref) ?? ref}`, world);

    if (Object.keys(inside(name, world)).length === 0) return json(404);
    if (route === undefined || route === 'branches') return json(200, [{ name: 'any' }]);
    if (Object.keys(files).length === 0) return json(404);
    if (route === 'download') return response.end(await tarball(files));
    if (route === 'tarball') {
      return response.writeHead(302, { location: url.replace('tarball', 'download') }).end();
    }
    const sha = createHash('sha1').update(ref).digest('hex');
    refsByCommit.set(sha, ref);
    return json(200, { object: { sha } });
  });
  beforeAll(() => new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve)));
  afterAll(() => {
    server.closeAllConnections();
    server.close();
  });

  function check(edits: Edits = {}, fault?: typeof intercept) {
    [world, requests, intercept] = [edited(WORLD, edits), [], fault];
    const baseUrl = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
    const log = { debug() {}, info() {}, warn() {}, error() {} };
    return validateRepository(new Octokit({ baseUrl, log }), { owner: 'acme', name: 'plane' });
  }

  test('what we seed has no findings, and is described', async () => {
    const repository = { owner: 'acme', name: 'gitops' };
    const url = 'https://github.com/acme/gitops';
    expect(await check()).toEqual({
      empty: false,
      findings: [],
      environments: [
        {
          name: 'dev',
          file: '.environments/dev.yaml',
          branch: 'dev',
          clusterTypes: ['default'],
          outcome: expect.any(Function),
          gitops: { repository, url, branch: 'dev', file: 'gitops-repo.yaml', line: 7 },
        },
      ],
      workflows: {
        present: true,
        readsLinkAsSecretOnly: false,
        readsFallbackLink: true,
        files: ['ci', 'cd', 'check-promote'].map((name) => `.github/workflows/${name}.yaml`),
        actions: [],
        secrets: [],
      },
    });
  });

  // prettier-ignore
  test.each<[string, Edits, ...string[]]>([
    ['no repository', { 'plane/': null }, 'error repository-missing'],
    ['no main', { 'plane/main/': null }, 'error main-missing'],
    ['no environment branch', { 'plane/dev/': null }, 'error branch-missing'],
    ['no pinned commit', { [`plane/${PIN}/`]: null }, 'error commit-missing'],
    ['no GitOps branch', { 'gitops/dev/': null, 'gitops/main/README.md': '' }, 'error gitops-branch-missing'],
    ['a GitOps repository out of sight', { 'gitops/': null }, 'warning repository-unreadable'],
    ['a Template that neither head nor pin has', { [`plane/${PIN}/templates/flux.yaml`]: null, 'plane/main/templates/flux.yaml': null }, 'error template-missing'],
    ['a Template that only the pin has', { 'plane/main/templates/flux.yaml': null }],
    ['a fault of both head and pin', { 'plane/main/a.yaml': 'a: 1', [`plane/${PIN}/a.yaml`]: 'a: 1' }, 'error not-kubernetes'],
    ['a fork that points home', { [`plane/${DECLARATION}`]: ['acme/plane', 'acme/origin'] }, 'warning other-repository', 'warning repository-unreadable'],
    ['a hidden registration', { 'plane/kalypso/sample/.sourceignore': 'workload/' }, 'error path-missing'],
    ['leaks in a registered folder', { 'plane/kalypso/sample/workload/': null, 'plane/kalypso/sample/workload/a.yaml': Object.values(LEAKS).join('\n---\n') }, ...Array<string>(4).fill('error repository-host'), 'warning registration-contents'],
    ['a leak that only the pin has', { [`plane/${PIN}/a.yaml`]: LEAK }, 'error stale-pin', 'error repository-host'],
    ['a leak in the folder of a registration that is not promoted yet', { 'plane/main/a.yaml': sourcesAt('https://github.com/acme/team').WorkloadRegistration, 'team/main/a.yaml': LEAK }, 'error repository-host'],
    ['a link, a long path and a big image', { 'plane/dev/a.yaml': { link: 'b' }, [`plane/dev/${'long/'.repeat(60)}a.yaml`]: '[', 'plane/dev/a.png': Buffer.alloc(9e6) }, 'error invalid-yaml', 'warning symlink'],
  ])('%s', async (_name, edits, ...expected) => {
    const { findings, empty } = await check(edits);
    expect([empty, ...summary(findings)]).toEqual([false, ...expected]);
  });

  test('errors that main has mended since the pin are one error, at the pin', async () => {
    const { findings } = await check({
      [`plane/${PIN}/templates/flux.yaml`]: null,
      [`plane/${PIN}/templates/namespace.yaml`]: null,
    });
    expect(findings).toMatchObject([{ rule: 'stale-pin', branch: 'dev', file: 'base-repo.yaml' }]);
    expect(JSON.stringify(findings)).toMatch(/causes 2 errors.*commit: [0-9a-f]{40}/);
  });

  test('that is empty says so', async () => {
    const report = await check({}, (url, response) => {
      const headers = { 'content-type': 'application/json' };
      if (url.includes('/git/')) return response.writeHead(409).end();
      return url.includes('/branches') && response.writeHead(200, headers).end('[]');
    });
    expect([report.empty, ...summary(report.findings)]).toEqual([true, 'error repository-empty']);
  });

  test.each([
    [401, 'heads/main'],
    [403, 'gitops'],
    [500, `download/${PIN}`],
  ])('a %i for %s is thrown', async (status, part) => {
    const report = check(
      {},
      (url, response) => url.includes(part) && response.writeHead(status).end(),
    );
    await expect(report).rejects.toMatchObject({ status });
  });

  test.each(['end', 'destroy'] as const)('a download cut short by %s is thrown', async (how) => {
    const half = (await tarball(SEEDED)).subarray(0, 3000);
    const report = check({}, (url, response) => {
      if (url.includes('download')) response.write(half, () => response[how]());
      return url.includes('download');
    });
    await expect(report).rejects.toMatchObject({
      message: expect.stringMatching(/unexpected end|terminated/i),
    });
  });

  test('calls do not grow with files, and nothing is asked twice', async () => {
    await check();
    const few = requests.length;
    const names = Array.from({ length: 100 }, (_, index) => `c${index}`);
    await check(Object.fromEntries(names.map((name) => [`plane/dev/${name}.yaml`, config(name)])));
    expect(requests).toHaveLength(few);
    await check({ ...under('plane', environment('prod')), 'gitops/prod/README.md': '' });
    expect(new Set(requests).size).toBe(requests.length);
    expect(requests).toHaveLength(few + 4);
  });

  test.each([
    ['run: gh workflow run cd.yaml -f environment=qa -f promoted_commit_id=1', 'qa'],
    ['env:\n  START: "qa"\nrun: gh workflow run cd.yaml -f environment=${{ env.START }}', 'qa'],
    ['uses: ./.github/workflows/cd.yaml\nwith:\n  environment: qa', 'qa'],
    ['# -f environment=old\nrun: gh workflow run cd.yaml -f environment=${{ vars.A }}', undefined],
  ])('the first environment in %j', async (ci, expected) => {
    const { workflows } = await check({ 'plane/main/.github/workflows/ci.yaml': ci });
    expect(workflows.hardCodedFirstEnvironment).toBe(expected);
  });

  test('workflows that read the link as a secret', async () => {
    const { workflows } = await check({
      'plane/main/.github/': null,
      'plane/main/.github/workflows/check-promote.yml': 'a: ${{ secrets.NEXT_ENVIRONMENT }}',
    });
    expect(workflows).toMatchObject({
      present: false,
      readsLinkAsSecretOnly: true,
      readsFallbackLink: false,
    });
  });
});
