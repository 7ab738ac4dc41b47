import type { Invocation } from '../base/invocation.js';
import { step } from '../base/io.js';
import { discover, openControlPlane } from '../fleet/proposals/open.js';
import { readWorkloads, type WorkloadList } from '../fleet/status/workloads/index.js';

export async function listWorkloads(invocation: Invocation): Promise<WorkloadList> {
  const { io } = invocation;
  const controlPlane = await openControlPlane(invocation);
  const list = await step(io, 'health', 'Reading workloads', async () => {
    await controlPlane.draft.remote.readOwnHeads();
    const opened = await discover(controlPlane);
    const { warnings, ...found } = await readWorkloads(opened);
    return { ...found, warnings: [...opened.warnings, ...warnings] };
  });
  for (const warning of list.warnings) io.tell({ type: 'warning', ...warning });
  return list;
}
