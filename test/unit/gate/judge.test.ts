import { expect, test } from '@jest/globals';
import { gateVariable } from '../../../constructs/promotion-layout.js';
import { byContext, inGate, withPython } from './script.js';

const report = (member: string, state: string, description: string) => [
  `kalypso/member/${member}/dev`,
  state,
  description,
];
const healthy = (member: string) => report(member, 'success', 'reconciliation succeeded');
const failed = (member: string, reason = 'build failed') => report(member, 'failure', reason);

/** Two members, which may take 5 and 15 minutes. Commits are newest first. */
const judge = (commits: string[][][], minutes: number, isProven = true) =>
  inGate(
    'judge_health("dev", [Member("a", "edge", 5), Member("b", "core", 15)], enumerate(history), minutes, lambda _, __, report: report.reason, is_proven)',
    { history: commits.map(byContext), minutes, is_proven: isProven },
  );

withPython("the gate's verdict", () => {
  // prettier-ignore
  test.each<[string, string[][][], number, string, object?]>([
    ['all healthy', [[healthy('a'), healthy('b')]], 99, 'success: Healthy on 2 members'],
    ['healthy on different commits', [[healthy('a')], [healthy('b')]], 0, 'success: Healthy on 2 members'],
    ['mended by a later commit', [[healthy('a')], [failed('a'), healthy('b')]], 0, 'success: Healthy on 2 members'],
    ['broken by a later commit', [[failed('a')], [healthy('a'), healthy('b')]], 0, 'failure: a: build failed'],
    ['busy with a later commit', [[report('a', 'success', 'progressing')], [healthy('a'), healthy('b')]], 0, 'pending: Merged; waiting for health on 2 members'],
    ['silent within the longest time-out', [[healthy('b')]], 14, 'pending: Merged; waiting for health on 2 members'],
    ['silent past it', [[]], 15, 'failure: a and 1 more: no healthy report within 15 min of the merge', { has_timed_out: true, awaited: 'a' }],
    ['failed while another is silent', [[failed('b')]], 0, 'failure: b: build failed', { awaited: 'b' }],
    ['failed with no cause yet', [[failed('a', 'health check failed')]], 0, 'failure: a: health check failed', { lacks_cause: true }],
    ['a reason that reads like a time-out', [[failed('a', 'end of the merge')]], 0, 'failure: a: end of the merge'],
  ])('%s', (...[, commits, minutes, expected, flags]) => {
    const { state, description, ...rest } = judge(commits, minutes);
    expect(`${state}: ${description}`).toBe(expected);
    expect(rest).toMatchObject({ has_timed_out: false, lacks_cause: false, ...flags });
  });

  test('what is not proven to be rendered is not called healthy', () => {
    expect(judge([[healthy('a'), healthy('b')]], 0, false).description).toBe(
      'Ready on 2 members; rendering was not proven',
    );
  });

  test.each([
    ['judge_unstamped(4, None)', 'pending', /waiting for the scheduler/],
    ['judge_unstamped(5, None)', 'failure', /^No proof that it was rendered/],
    ['judge_unstamped(99, 12)', 'pending', /merge GitOps pull request 12$/],
  ])('%s is %s', (expression, state, description) => {
    expect(inGate(expression, {})).toMatchObject({
      state,
      description: expect.stringMatching(description),
    });
  });

  test('a description fits a commit status', () => {
    const text = `Two\nlines \u{1F680} ${'x'.repeat(200)}`;
    expect(inGate('one_line(text)', { text })).toBe(`Two lines ${'x'.repeat(127)}...`);
  });
});

withPython('a soak of 30 minutes', () => {
  const at = (minute: number) => new Date(minute * 60_000).toISOString().replace('.000', '');
  const soaking = (since: number) => `Soaking for 30 min, since ${at(since)}`;
  const shown = (minute: number, description = soaking(100)) => ({
    description,
    created_at: at(minute),
  });
  const dated = (minute: number, [context, state, description]: string[]) => ({
    ...{ context, state, description },
    created_at: at(minute),
  });
  const PASSED = 'Healthy; soaked for 30 min';

  // Commits and their reports are newest first.
  // prettier-ignore
  test.each<[string, object | null, object[][], number, string]>([
    ['begins when all are healthy', shown(90, 'Merged; waiting'), [[]], 100, soaking(100)],
    ['begins after a failure', shown(90, 'a: build failed'), [[]], 100, soaking(100)],
    ['goes on', shown(125), [[dated(99, healthy('a')), dated(95, failed('a'))]], 129, soaking(100)],
    ['ends, whatever is repeated', shown(125), [[dated(129, healthy('a'))]], 130, PASSED],
    ['ends, whatever others report', shown(125), [[dated(129, failed('b'))]], 130, PASSED],
    ['begins again after a break between two looks', shown(125), [[dated(129, healthy('a')), dated(128, failed('a'))]], 130, soaking(130)],
    ['begins again after a break on an earlier commit', shown(125), [[dated(129, healthy('a'))], [dated(128, failed('a'))]], 130, soaking(130)],
    ['begins again after a break just before its status was repeated', shown(125), [[dated(126, healthy('a')), dated(124.5, failed('a'))]], 130, soaking(130)],
    ['begins again when no run has watched for an hour', shown(125), [[]], 186, soaking(186)],
  ])('%s', (...[, status, reports, minute, expected]) => {
    const since = 'unbroken_since(status, {"kalypso/member/a/dev"}, reports, now)';
    const verdict = inGate(`judge_soak(Verdict("success", "Healthy"), 30, ${since}, now)`, {
      ...{ status, reports },
      now: minute * 60,
    });
    expect(verdict).toMatchObject({
      state: expected === PASSED ? 'success' : 'pending',
      description: expected,
    });
  });
});

withPython("an environment's options", () => {
  test('are read as the stack writes them', () => {
    const { name, value } = gateVariable('dev2', { soakMinutes: 30 })!;
    expect(inGate('[options_variable("dev2"), read_options(value)]', { value })).toEqual([
      name,
      { auto_merge: false, soak_minutes: 30 },
    ]);
  });

  test('are off without the variable, and unknown where it is damaged', () => {
    const damaged = ['yes', '[]', '{"autoMerge":"false"}', '{"soakMinutes":"5"}'];
    expect(inGate('[*map(read_options, texts)]', { texts: ['', ...damaged] })).toEqual([
      { auto_merge: false, soak_minutes: 0 },
      ...damaged.map(() => null),
    ]);
  });
});
