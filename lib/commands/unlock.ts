import { environmentNameProblem } from '../../constructs/names.js';
import { refuse } from '../base/errors.js';
import type { CommonOptions, Invocation } from '../base/invocation.js';
import { listedMember, openMember } from '../fleet/members/open.js';
import { openInstallation } from '../bootstrap/stack/open.js';
import { readSettings, requireComplete } from '../config/settings.js';
import { ephemeralEnvironment, wholeInstallation } from '../bootstrap/stack/targets.js';

export interface UnlockOptions extends CommonOptions {
  /** The member whose state is locked. */
  readonly member?: string;
  /** The ephemeral environment whose state is locked. */
  readonly env?: string;
}

export interface UnlockResult {
  readonly id: string;
  /** False for local state, whose lock ends with its process. */
  readonly released: boolean;
}

export async function unlock(
  invocation: Invocation<UnlockOptions>,
  id: string,
): Promise<UnlockResult> {
  const { env: name, member } = invocation.options;
  const problem = name === undefined ? undefined : environmentNameProblem(name);
  if (problem) refuse('USAGE', problem, 'Correct --env.');
  const loaded = requireComplete(readSettings(invocation));
  const target = name ? ephemeralEnvironment(loaded, name) : wholeInstallation(loaded);
  const { stack, confirmation } = await (member === undefined
    ? openInstallation(invocation, loaded, { target, onMove: 'ignore' })
    : openMember(invocation, loaded, listedMember(loaded, member), { onMove: 'ignore' }));
  if (stack.backend.backend === 'local') {
    // Throws, with who holds the lock, while that process lives.
    await stack.idleState();
    return { id, released: false };
  }
  const description = `the lock ${id}`;
  await confirmation.obtain([{ action: 'delete', description }], {
    text: `To release: ${description}`,
    question: 'Release it? Its run must be dead.',
  });
  await stack.unlock(id);
  return { id, released: true };
}
