/** The file that takes a registration's place. */
import { Lexer } from 'yaml';
import { editObject } from '../proposals/yaml-edit.js';
import { type DeploymentTarget, targetsText } from '../workloads/target-file.js';

/**
 * An owner that keeps Kubernetes from garbage-collecting a target. The scheduler made each target
 * with its Workload as the owner, and Flux cannot remove that reference. Kubernetes would delete
 * the target with the Workload, and the scheduler would propose to delete the workload until Flux
 * made the target again. But Kubernetes never collects an object with an owner that it cannot look
 * up, and Flux adds this one before it prunes the registration.
 */
const UNKNOWN_OWNER = {
  apiVersion: 'bootstrap.kalypso.io/v1',
  kind: 'KeepTarget',
  name: 'keep',
  uid: '00000000-0000-0000-0000-000000000000',
};

const EXPLANATION = `# Keep ownerReferences. These targets took the place of a Workload, and without that entry Kubernetes
# would delete them as its leftovers, which stops the workload until Flux has made them again.
`;

/** `registration` is the text that this replaces. The team's comments in it move to the top. */
export function replacementText(
  workload: string,
  targets: readonly DeploymentTarget[],
  registration: string,
): string {
  const text = targets.reduce(
    (edited, { name }) => {
      const object = { kind: 'DeploymentTarget', name };
      const path = ['metadata', 'ownerReferences'];
      const owned = editObject(edited, object, path, { append: UNKNOWN_OWNER });
      if (!owned) throw new Error(`The target ${name} could not be given an owner.`);
      return owned;
    },
    targetsText(workload, targets),
  );
  const comments = [...new Lexer().lex(registration)].filter((token) => token.startsWith('#'));
  const kept = comments.map((comment) => `${comment}\n`).join('');
  return text.replace(/^(#.*\n)*/, (comment) => comment + EXPLANATION + kept);
}
