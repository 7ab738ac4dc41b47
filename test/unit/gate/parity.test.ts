/** The gate's script and the runner read the same variables and statuses, and must agree. */
import { expect, test } from '@jest/globals';
import { mayServe, readRegistrations } from '../../../lib/services/github/registrations.js';
import { proofOf, versionIn } from '../../../lib/fleet/status/gate/proof.js';
import { readReports } from '../../../lib/fleet/members/health/reports.js';
import { byContext, inGate, statusesOf, withPython } from './script.js';

const GITOPS = { owner: 'acme', name: 'gitops' };
const VARIABLE = 'KALYPSO_MEMBER_EAST_1';
const REPORT = 'kalypso/member/east-1/dev';
const cause = (object: string, member = 'east-1') => [
  `kalypso/cause/${member}/dev: ${object}`,
  'failure',
  'health check failed',
];
const registration = (changes = {}) =>
  JSON.stringify({ environments: ['dev'], clusterType: 'a', healthTimeoutMinutes: 5, ...changes });

withPython('a registration', () => {
  test.each([
    [registration(), 'serves'],
    [registration({ later: true, healthTimeoutMinutes: 0.5 }), 'serves'],
    [registration({ clusterType: undefined }), 'serves'],
    [registration({ environments: ['development'] }), 'is elsewhere'],
    [registration({ environments: 'dev' }), 'is damaged'],
    [registration({ environments: ['dev', 1] }), 'is damaged'],
    [registration({ healthTimeoutMinutes: '5' }), 'is damaged'],
    [registration({ healthTimeoutMinutes: true }), 'is damaged'],
    [registration({ healthTimeoutMinutes: -1 }), 'is damaged'],
    [registration().replace(':5', ':NaN'), 'is damaged'],
    [registration().replace(':5', ':1e999'), 'is damaged'],
    [registration({ healthTimeoutMinutes: undefined }), 'is damaged'],
    [registration({ environments: undefined }), 'is damaged'],
    ['', 'is damaged'],
    ['[]', 'is damaged'],
    ['null', 'is damaged'],
    ['dev', 'is damaged'],
  ])('%s %s', async (value, expected) => {
    const variables = { [VARIABLE]: value, OTHER: 'not JSON' };
    const listed = Object.entries(variables).map(([name, value]) => ({ name, value }));
    const github: any = { actions: {}, paginate: async () => listed };
    const [read] = (await readRegistrations(github, GITOPS))!;
    const served = inGate('read_members(variables, "dev")', { variables });
    const word = (isDamaged: unknown, name?: string) =>
      isDamaged ? 'is damaged' : name === 'east-1' ? 'serves' : 'is elsewhere';

    expect(word(!read!.registration, mayServe(read!, 'dev') ? read!.name : '')).toBe(expected);
    expect(word(served.raised, served[0]?.name)).toBe(expected);
    expect(mayServe(read!, 'dev')).toBe(expected !== 'is elsewhere');
  });
});

withPython('a report', () => {
  const failed = [REPORT, 'failure', 'health check failed'];
  test.each<[string, string[][], string?]>([
    ['none', []],
    ["another environment's", [['kalypso/member/east-1/prod', 'failure', 'artifact failed']]],
    ['progress', [[REPORT, 'success', 'dependency not ready']]],
    ['pending', [[REPORT, 'pending', 'reconciliation succeeded']]],
    ['healthy', [cause('A'), [REPORT, 'success', 'reconciliation succeeded']], 'healthy'],
    ['an error', [[REPORT, 'error', 'build failed']], 'failed'],
    ['a failure with its newest cause', [cause('B'), cause('A'), failed], 'failed: A'],
    ["a failure with another's cause", [cause('A', 'east'), failed], 'failed'],
    ['another failure', [cause('A'), [REPORT, 'failure', 'artifact failed']], 'failed'],
  ])('%s', async (...[, rows, expected]) => {
    const statuses = statusesOf(rows);
    const github: any = {
      repos: {
        listCommits: async () => ({ data: [{ sha: 'head', parents: [], commit: {} }] }),
        getCombinedStatusForRef: async () => ({ data: { statuses, total_count: rows.length } }),
      },
    };
    const read = (await readReports(github, GITOPS, 'dev', ['east-1'])).reports.get('east-1');
    const judged = inGate('report_among(statuses, "east-1", "dev")', { statuses: byContext(rows) });
    const words = (state: string, object?: string) => [state, object].filter(Boolean).join(': ');

    expect(read && words(read.isHealthy ? 'healthy' : 'failed', read.cause)).toBe(expected);
    const isFinished = judged && judged.state !== 'unfinished';
    expect(isFinished ? words(judged.state, judged.cause) : undefined).toBe(expected);
  });
});

withPython('a GitOps commit', () => {
  const text = (commit: string, environment = 'dev', id = 1) =>
    `# ${commit} to ${environment}, promotion ${id}-1\n`;
  test.each([
    [text('new'), text('new'), 'stamped'],
    [text('new'), undefined, 'unstamped'],
    [text('new'), text('old'), 'unstamped'],
    [text('new', 'dev', 2), text('new'), 'unstamped'],
    [text('old'), text('old'), 'not promoted'],
    [text('new', 'development'), text('new', 'development'), 'not promoted'],
    [undefined, text('new'), 'not requested'],
  ])('that requests %j and has the stamp %j is %s', (requested, rendered, expected) => {
    expect(proofOf('dev', 'new', requested, rendered)).toBe(expected);
    const files = [requested ?? null, rendered ?? null];
    expect(inGate('proof_of("dev", "new", *files)', { files })).toBe(expected);
  });
});

withPython("a target's folder", () => {
  const commit = 'abc1234'.padEnd(40, '0');
  test.each([
    [`  branch: "main"\n  commit: "${commit}"`, '  workload: "shop"', 'shop at abc1234'],
    ['  branch: release/2', '  workload: shop', 'shop at release/2'],
    [`  targetRevision: "${commit}"`, '  workload: "shop"', 'shop at abc1234'],
    ['  branch: "main"', '  workspace: "shop"', undefined],
  ])('with %j and %j runs %s', (reconciler, namespace, expected) => {
    expect(versionIn(reconciler, namespace)).toBe(expected);
    expect(inGate('version_in(*files)', { files: [reconciler, namespace] })).toBe(expected ?? null);
  });
});
