import { expect, test } from '@jest/globals';
import { refuse } from '../../lib/base/errors.js';
import {
  attempt,
  type Check,
  judged,
  problem,
  runCheck,
  setting,
  together,
  warning,
} from '../../lib/bootstrap/preflight/check.js';

async function* finding(message: string, delayMs = 0): Check<string> {
  await new Promise((resolve) => setTimeout(resolve, delayMs));
  yield problem('USAGE', message, 'Mend it.');
  return message;
}

async function* breaking(error: () => never): Check {
  yield { stateEdit: { addresses: ['one'], description: 'forget one' } };
  error();
}

const messagesOf = ({ problems }: { problems: readonly { message: string }[] }) =>
  problems.map(({ message }) => message);

test('checks that run together report in the order given, and a problem only once', async () => {
  const report = await runCheck(together([finding('slow', 20), finding('quick'), finding('slow')]));
  expect(messagesOf(report)).toEqual(['slow', 'quick']);
  expect(report.value).toEqual(['slow', 'quick', 'slow']);
});

test('a check that throws loses nothing that it or its neighbours have found', async () => {
  const broken = breaking(() => refuse('NO_STATE', 'thrown', ''));
  const report = await runCheck(attempt('both', together([broken, finding('later', 20)])));
  expect(messagesOf(report)).toEqual(['later', 'thrown']);
  expect(report).toMatchObject({ value: undefined, stateEdits: [{ addresses: ['one'] }] });
});

test('a check that cannot finish does not pass', async () => {
  const broken = breaking(() => {
    throw new Error('no answer');
  });
  const report = await runCheck(judged(attempt('the cluster', broken)));
  expect(report.value.passed).toBe(false);
  expect(report.problems).toMatchObject([
    { code: 'SERVICE_UNAVAILABLE', message: 'Could not check the cluster: no answer' },
  ]);
});

test('a warning passes, and the later of two values of a setting wins', async () => {
  async function* check(): Check {
    yield setting('flux.install', true);
    yield warning('QUOTA_LOW', 'Low.');
    yield setting('flux.install', false);
  }
  expect(await runCheck(judged(check()))).toMatchObject({
    value: { passed: true },
    warnings: [{ code: 'QUOTA_LOW' }],
    settings: { 'flux.install': false },
  });
});
