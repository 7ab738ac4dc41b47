/** What the files of a GitOps commit say. The gate's script has the same two functions. */
import type { RepositoryAddress } from '../../../../constructs/github/repository-address.js';
import { PROMOTION_FOLDER, RENDERED, REQUESTED } from '../../../../constructs/promotion-layout.js';
import { type GitHub, readFile } from '../../../services/github/client.js';
import { RECONCILER_FILE, TRACKING_FILE } from '../../../scheduler/model/schedule/files.js';

export type Proof = 'stamped' | 'unstamped' | 'not promoted' | 'not requested';

/** Whether a text of `promotion.yaml`, or of the package in it, asks for this commit's stamp. */
export function requests(text: string, commit: string, environment: string): boolean {
  return text.includes(`# ${commit} to ${environment}, `);
}

/** What the tracking file, the request and the stamp prove. An older cd.yaml requests no stamp. */
export function proofOf(
  environment: string,
  tracked: string,
  requested?: string,
  rendered?: string,
): Proof {
  if (requested === undefined) return 'not requested';
  if (!requested.startsWith(`# ${tracked} to ${environment}, `)) return 'not promoted';
  return rendered === requested ? 'stamped' : 'unstamped';
}

/** Such as "shop at 1a2b3c4", from two files of a target's folder. */
export function versionIn(reconciler: string, namespace: string): string | undefined {
  const workload = /^ +workload: "?([^"\s]+)/m.exec(namespace)?.[1];
  const version =
    /^ +(?:commit|targetRevision): "?([0-9a-f]{7})[0-9a-f]{33}\b/m.exec(reconciler)?.[1] ??
    /^ +(?:branch|targetRevision): "?([^"\s]+)/m.exec(reconciler)?.[1];
  return workload && version && `${workload} at ${version}`;
}

export async function readProof(
  github: GitHub,
  gitops: RepositoryAddress,
  commit: string,
  environment: string,
): Promise<{ readonly tracked?: string; readonly proof: Proof }> {
  const paths = [REQUESTED, RENDERED].map((one) => `${PROMOTION_FOLDER}/${one}/${RECONCILER_FILE}`);
  const [tracked, requested, rendered] = await Promise.all(
    [TRACKING_FILE, ...paths].map(
      async (path) => (await readFile(github, gitops, commit, path))?.text,
    ),
  );
  const id = tracked?.trim();
  return { tracked: id, proof: proofOf(environment, id ?? '', requested, rendered) };
}
