/** Members that were removed while something of them was kept. Their states outlive them. */
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { MEMBER_ADDRESS } from '../../../constructs/terraform/state-addresses.js';
import { commandLine } from '../../base/command-line.js';
import { amend, type LoadedConfig } from '../../config/load.js';
import { type Member, memberEntry } from '../../config/members.js';
import { clusterNameOf } from '../../config/stack-props.js';
import { memberFiles, memberStateOf } from '../../config/state-location.js';
import type { Warning } from '../../base/io.js';
import type { State } from '../../services/terraform/state.js';
import { readLocalState } from '../../services/terraform/workspace.js';
import type { Installation } from '../../bootstrap/stack/installation.js';
import type { Invocation } from '../../base/invocation.js';
import { readSettings, saveSettings } from '../../config/settings.js';

interface MemberStack {
  readonly locals?: { member_values?: { environments?: unknown; clusterType?: unknown } };
  readonly provider?: Record<string, { config_context?: string; subscription_id?: string }[]>;
  readonly data?: {
    azurerm_kubernetes_cluster?: { cluster?: { name: string; resource_group_name: string } };
  };
}

/** A member's entry, as the stack that was last synthesized for it on this machine shows it. */
function fromStack(loaded: LoadedConfig, name: string): Member | undefined {
  let stack: MemberStack;
  try {
    const file = path.join(memberFiles(loaded, name).stack, 'main.tf.json');
    stack = JSON.parse(readFileSync(file, 'utf8')) as MemberStack;
  } catch {
    return undefined;
  }
  const { environments, clusterType } = stack.locals?.member_values ?? {};
  const aks = stack.data?.azurerm_kubernetes_cluster?.cluster;
  return memberEntry.safeParse({
    ...{ name, environments, clusterType },
    kubeContext: stack.provider?.kubernetes?.[0]?.config_context,
    aks: aks && {
      name: aks.name,
      resourceGroup: aks.resource_group_name,
      subscriptionId: stack.provider?.azurerm?.[0]?.subscription_id,
    },
  }).data;
}

/**
 * The members that may have left something: those of `removedMembers`, and those that only a working
 * folder remembers, because the release that removed them wrote no such key.
 */
export function formerMembers(loaded: LoadedConfig): Member[] {
  const { members, removedMembers = [] } = loaded.config;
  const folder = memberFiles(loaded, '').root;
  const found = (existsSync(folder) ? readdirSync(folder) : [])
    .filter((name) => [...members, ...removedMembers].every((one) => one.name !== name))
    .flatMap((name) => fromStack(loaded, name) ?? []);
  return [...removedMembers, ...found];
}

/** Whether `member remove` ran. A member that was only deleted from the file still has its Helm release. */
export function isRemoved(state: State): boolean {
  return !state.isEmpty && !state.has(MEMBER_ADDRESS.release);
}

/** A state that a removal has emptied still has its lineage. */
export function hasNoStateHere({ stack }: Installation, state: State): boolean {
  return stack.backend.backend === 'local' && state.file.lineage === undefined;
}

export function removedWarning(member: Member): Warning {
  return {
    code: 'MEMBER_REMOVED',
    message: `The member ${member.name} is removed, and part of it was kept on ${clusterNameOf(member)}. That can include a Secret with its token.`,
    remedy: `\`${commandLine(`member remove ${member.name}`)}\` lists that, and removes what is no longer needed. Add --delete-workloads to delete the workloads too.`,
  };
}

/** The removed members, as far as they are known without Terraform. */
export function removedMembers(loaded: LoadedConfig): Member[] {
  return formerMembers(loaded).filter((member) => {
    if (loaded.config.removedMembers?.includes(member)) return true;
    const { backend, config } = memberStateOf(loaded, member.name);
    try {
      return backend === 'local' && isRemoved(readLocalState(String(config?.path)));
    } catch {
      // `up` and `destroy` report a state that cannot be read.
      return false;
    }
  });
}

/** Takes a member out of `members`, and has `removedMembers` list it for as long as `isKept`. */
export function saveRemoval(invocation: Invocation, member: Member, isKept: boolean): void {
  // The file is read again, since the removal may have taken minutes.
  const now = readSettings({ ...invocation, io: { ...invocation.io, tell: () => undefined } });
  const { members, removedMembers: removed = [] } = now.config;
  const isOther = ({ name }: Member): boolean => name !== member.name;
  const { name, environments, clusterType, kubeContext, aks } = member;
  const entry = { name, environments, clusterType, ...(aks ? { aks } : { kubeContext }) };
  const kept = removed.some((one) => !isOther(one)) ? removed : [...removed, entry];
  const settings = {
    members: members.every(isOther) ? undefined : members.filter(isOther),
    removedMembers: isKept ? kept : removed.filter(isOther),
  };
  saveSettings(invocation, amend(now, settings));
}
