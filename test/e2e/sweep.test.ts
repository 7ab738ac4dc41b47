import { expect, test } from '@jest/globals';
import { execa } from 'execa';
import type { LoggedRequest } from '../lab/traffic.js';
import { casesOf, SEED, select } from '../sweep/cases.js';
import { PAIRS } from '../sweep/pairs.js';
import { sweep } from '../sweep/sweep.js';
import { writesIn } from '../sweep/writes.js';

function logged(line: string, more: Partial<LoggedRequest> = {}) {
  const [service, method, path, subject] = line.split(' ');
  return { service, method, path, subject, query: '', status: 200, ...more } as LoggedRequest;
}

test.each(['sweep/main.ts --pairs nothing', 'bench/main.ts nothing'])(
  'test/%s loads outside Jest, and names what it accepts',
  async (line) => {
    const { stderr } = await execa({
      preferLocal: true,
      reject: false,
    })`tsx ${`test/${line}`.split(' ')}`;
    expect(stderr).toMatch(/environments?, member/);
  },
);

test('discovery keeps real writes, and the first and last object of a release', () => {
  const byHelm = (line: string) => logged(`kubernetes ${line}`, { agent: 'Go-http-client/1.1' });
  const writes = writesIn([
    logged('github GET /user'),
    logged('azure POST /tenant/oauth2/v2.0/token'),
    logged('kubernetes POST /apis/authorization.k8s.io/v1/selfsubjectaccessreviews'),
    logged('kubernetes POST /namespaces dev', { query: 'dryRun=All' }),
    logged('github DELETE /repositories/1003/label', { status: 404 }),
    logged('github DELETE /repositories/1007/label'),
    byHelm('POST /deployments one'),
    logged('kubernetes POST /namespaces dev'),
    byHelm('POST /deployments two'),
    byHelm('POST /deployments three'),
    byHelm('PUT /secrets/sh.helm.release.v1.flux.v1'),
  ]);
  expect(writes.map(({ key, earlier }) => [key, earlier])).toEqual([
    ['github DELETE /repositories/<id>/label', 1],
    ['kubernetes POST /deployments one', 0],
    ['kubernetes POST /namespaces dev', 0],
    ['kubernetes POST /deployments three', 0],
    ['kubernetes PUT /secrets/sh.helm.release.v1.flux.v1', 0],
  ]);
});

test('each write is resumed once and rolled back once, in exactly one shard', () => {
  const writes = writesIn([...'ghijklmn'].map((name) => logged(`github PUT /contents/${name}`)));
  const cases = casesOf(PAIRS.install!.create, writes, SEED);
  const shards = [1, 2, 3].flatMap((index) =>
    select(cases, { seed: SEED, shard: { index, count: 3 } }),
  );
  const recoveries = writes.map((write) =>
    shards
      .filter((one) => one.write === write)
      .map(({ recovery }) => recovery)
      .sort(),
  );
  expect(recoveries).toEqual(Array(8).fill(['resume', 'rollback']));
});

test(`one write of up and one of destroy fail and recover, with SWEEP_SEED=${SEED}`, async () => {
  const { failures, results } = await sweep({
    seed: SEED,
    pairs: ['install'],
    sample: 1,
    jobs: 1,
    together: 1,
    print: () => {},
  });
  expect(failures).toEqual([]);
  expect(results.map(({ of }) => of.command.name).sort()).toEqual(['destroy', 'up']);
}, 600_000);
