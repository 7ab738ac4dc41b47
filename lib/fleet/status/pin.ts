import { PIN_FILE } from '../../../constructs/promotion-layout.js';
import { promotedCommit } from '../../health/installation.js';
import type { View } from '../../health/view.js';
import { type GitHub, readFile } from '../../services/github/client.js';
import type { Repositories } from '../../services/github/repositories.js';

/** What the steps are read from. */
export interface Sources {
  readonly github: GitHub;
  readonly repositories: Repositories;
  /** Missing where the cluster is not known, or cannot be reached. */
  readonly view?: View;
}

/** The commit of `main` that an environment is pinned to: in the cluster, or else on its branch. */
export async function pinOf(
  { github, repositories, view }: Sources,
  name: string,
): Promise<string | undefined> {
  if (view) return promotedCommit(view, name);
  const file = await readFile(github, repositories.controlPlane, name, PIN_FILE);
  return /^[^#\n]*\bcommit"?: *["']?([0-9a-f]{40})/m.exec(file?.text ?? '')?.[1];
}
