import { expect, test } from '@jest/globals';
import { Confirmation } from '../../../lib/bootstrap/journal/confirm.js';
import type { Invocation } from '../../../lib/base/invocation.js';
import type { PlannedChange } from '../../../lib/base/io.js';

const QUESTION = { text: 'The plan', question: 'Go on?' };
const change = (action: PlannedChange['action'], address: string): PlannedChange => ({
  action,
  address,
  description: address,
});

function unattended(yes: boolean, hasWritten = (): boolean => false): Confirmation {
  const invocation = { options: { yes }, io: { tell: () => undefined } };
  return new Confirmation(invocation as unknown as Invocation, hasWritten);
}

async function afterFirstWrite(...agreed: PlannedChange[]): Promise<Confirmation> {
  let hasWritten = false;
  const confirmation = unattended(true, () => hasWritten);
  await confirmation.obtain(agreed, QUESTION);
  hasWritten = true;
  return confirmation;
}

test.each(['delete', 'replace', 'update'] as const)(
  'a plan that follows a write may not %s more, even with --yes',
  async (action) => {
    const confirmation = await afterFirstWrite(change('delete', 'one'));
    await expect(confirmation.obtain([change(action, 'two')], QUESTION)).rejects.toThrow(
      `did not list: ${action} two`,
    );
  },
);

test('a plan that follows a write may add resources', async () => {
  const confirmation = await afterFirstWrite(change('delete', 'one'));
  expect(() => confirmation.require(change('create', 'two'))).toThrow('did not list');
  await confirmation.obtain([change('create', 'two')], QUESTION);
  expect(() => confirmation.require(change('create', 'two'))).not.toThrow();
});

test('consent to a create covers its update, and not its deletion', async () => {
  const confirmation = await afterFirstWrite(change('create', 'one'));
  expect(() => confirmation.require(change('update', 'one'))).not.toThrow();
  expect(() => confirmation.require(change('delete', 'one'))).toThrow('did not list');
});

test('an unanswered question agrees to nothing', async () => {
  const confirmation = unattended(false);
  const asked = confirmation.obtain([change('delete', 'one')], { ...QUESTION, needsYes: true });
  await expect(asked).rejects.toMatchObject({ exitCode: 3 });
  expect(() => confirmation.require(change('delete', 'one'))).toThrow('did not list');
});
