/** Has members decrypt a target's manifests with SOPS, each with the key of its workspace and environment. */
import { FLUX_NAMESPACE } from '../../../constructs/layout.js';
import { shellWord } from '../../base/command-line.js';
import type { Warning } from '../../base/io.js';
import type { CheckedControlPlane } from '../../scheduler/model/control-plane.js';
import { objectsOfKind, textAt } from '../../scheduler/model/read/nested.js';
import { isDecrypted } from '../../scheduler/model/read/target-manifests.js';
import type { Draft } from '../proposals/draft.js';
import { syncOfTarget } from '../proposals/manifests.js';
import { renderedFor } from '../proposals/target-rights.js';
import { manifestsIn } from './find.js';
import { copiesIn } from './neighbours.js';
import { type DeploymentTarget, targetsIn } from './target-file.js';

/** Adds `decryption: sops` where it is needed. It never takes that away, because a rollback may need it. */
export async function withDecryption<T extends DeploymentTarget>(
  draft: Draft,
  targets: readonly T[],
): Promise<T[]> {
  const all: T[] = [];
  for (const target of targets) {
    const isNeeded = (await syncOfTarget(draft, target))?.encrypted;
    const manifests = { ...target.manifests, decryption: 'sops' };
    all.push(isNeeded ? { ...target, manifests } : target);
  }
  return all;
}

/** The name of the Secret with the key that these rendered objects decrypt with. Empty if there is none. */
export function keyAmong(objects: readonly unknown[]): string {
  const [sync] = objectsOfKind(objects, 'Kustomization');
  return textAt(sync, 'spec', 'decryption', 'secretRef', 'name');
}

/** Says how to put the keys on the members, for the targets that the draft begins to decrypt. */
export function keysToAdd(draft: Draft, model: CheckedControlPlane, workload: string): Warning[] {
  const decryptedIn = (text = ''): string[] =>
    targetsIn(manifestsIn(text))
      .filter(isDecrypted)
      .map(({ name }) => name);
  const fresh = draft.filesOn(draft.main).flatMap(({ before, after }) => {
    const earlier = decryptedIn(before);
    return decryptedIn(after).filter((name) => !earlier.includes(name));
  });
  const commands = copiesIn(model)
    .filter(({ target }) => target.workload === workload && fresh.includes(target.name))
    .flatMap((copy) => {
      const [{ environment }, key] = [copy.target, keyAmong(renderedFor(copy.schedule, copy))];
      const command = `kubectl --namespace ${FLUX_NAMESPACE} create secret generic ${shellWord(key)} --from-file=age.agekey=${environment}.agekey`;
      return key ? `On each member of ${environment}, run \`${command}\`.` : [];
    });
  if (commands.length === 0) return [];
  return [
    {
      code: 'CONTROL_PLANE_DOUBTFUL',
      message: `${workload} has Secrets that are encrypted by SOPS. A member that lacks the age key applies nothing of it, which stops promotion.`,
      remedy: `Before you merge, put each environment's private key in place. ${[...new Set(commands)].join(' ')}`,
    },
  ];
}
