import { expect, jest, test } from '@jest/globals';
import { Workspace } from '../../lib/services/terraform/workspace.js';

/** Terraform fails once with this cause, and then gets the lock. */
function lockAfter(cause: string) {
  const failure = new Error(`Error acquiring the state lock\n\nError message: ${cause}`);
  const run = jest.fn<any>().mockRejectedValueOnce(failure).mockResolvedValue('done');
  const workspace: any = { run, terraform: { io: {} } };
  return Workspace.prototype.runLocked.call(workspace, ['plan'], []);
}

test("an Azure blob's lock that is changing hands is tried again", async () => {
  const cause = 'state blob is already locked\nblob metadata "terraformlockid" was empty';
  await expect(lockAfter(cause)).resolves.toBe('done');
});

test('a lock that someone holds is not', async () => {
  await expect(lockAfter('state blob is already locked')).rejects.toThrow('already locked');
});
