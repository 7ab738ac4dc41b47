/**
 * GitHub can leave a new workflow unregistered until it has had an event of its own. It is then not
 * listed, and reading or dispatching it gives 404: github.com/dartway/dartway/issues/206 and its
 * pull request 208. The stand-in always does so, once it delivers events.
 */
import { pullTriggers, pushTriggers, statusTriggers, type Trigger } from '../actions/triggers.js';
import type { GitHub, Repository } from './model.js';
import type { Push } from './pushes.js';
import { workflowsAt } from './workflows.js';

export async function noteNewWorkflows({ repository, branch, sha, before }: Push): Promise<void> {
  const { git, settings, unregistered } = repository;
  if (branch !== settings.default_branch) return;
  const known = (before ? await workflowsAt(git, before) : []).map(({ file }) => file);
  for (const { file } of await workflowsAt(git, sha))
    if (!known.includes(file)) unregistered.add(file);
}

async function register({ unregistered }: Repository, triggers: () => Promise<Trigger[]>) {
  if (unregistered.size === 0) return;
  // The runner of workflows reports one that it cannot read.
  for (const { workflow } of await triggers().catch(() => [])) unregistered.delete(workflow.file);
}

export const registerByPush = (push: Push) => register(push.repository, () => pushTriggers(push));

export function registerByOtherEvents(github: GitHub): void {
  github.on('pull', (opened) => void register(opened.repository, () => pullTriggers(opened)));
  github.on('status', (status) => void register(status.repository, () => statusTriggers(status)));
}
