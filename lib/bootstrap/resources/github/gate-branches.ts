/** The branches with which the health gate remembers where it is. They are in no state. */
import { isGateBranch, passedBranchOf } from '../../../../constructs/promotion-layout.js';
import type { ManagedResource, OnGitHub } from '../managed-resource.js';
import type { ResourceContext, ResourceKind } from '../resource-kind.js';
import { branch } from './git.js';
import { get, list } from './requests.js';

/** The gate points one only at a commit of its environment's branch, so deleting it loses nothing. */
export const gateBranch: ResourceKind<string, OnGitHub> = {
  ...branch,
  type: 'gate_branch',
  identify: undefined,
  holds: undefined,
  importId: undefined,
  othersContent: undefined,
  async isOurs(resource, head, live) {
    if (resource.environment === undefined) return false;
    const basehead = `${head}...${resource.environment}`;
    const comparison = await get<{ behind_by: number }>(live, resource, '/compare/{basehead}', {
      basehead,
    });
    return comparison?.behind_by === 0;
  },
};

export async function gateBranches(
  live: ResourceContext,
  environments: readonly string[],
): Promise<ManagedResource[]> {
  if (environments.length === 0) return [];
  const repository = live.repository('gitops');
  const location = { repository };
  const listing = async (): Promise<string[]> =>
    (await live.lookAtRepository(repository)).is === 'ours'
      ? (await list<{ name: string }>(live, { location }, '/branches')).map(({ name }) => name)
      : [];
  // The removal then looks for those whose names are known, and reports it if that fails too.
  const names = await listing().catch(() => environments.map(passedBranchOf));
  return environments.flatMap((environment) =>
    names
      .filter((name) => isGateBranch(name, environment))
      .map((name) => ({ kind: gateBranch.type, name, environment, location, identity: {} })),
  );
}
