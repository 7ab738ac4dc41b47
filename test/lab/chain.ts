import { parse } from 'yaml';
import type { Lab } from './lab.js';

export const TRACKING_FILE = '.github/tracking/Promoted_Commit_Id';

/** The files that the scheduler proposes for a pin of cd.yaml: at once, and when it has rendered it. */
export function promotionOf(commit: string, environment: string, id: number) {
  const text = `# ${commit} to ${environment}, promotion ${id}-1\n`;
  return {
    early: { [TRACKING_FILE]: commit, 'kalypso-promotion/requested/reconciler.yaml': text },
    stamp: { 'kalypso-promotion/rendered/reconciler.yaml': text },
  };
}

/** What a team does with, and sees of, the two repositories of an installation with default names. */
export function chainOf(lab: Lab, owner: string) {
  const controlPlane = `${owner}/kalypso-control-plane`;
  const gitops = `${owner}/kalypso-gitops`;

  async function github(method: string, path: string, payload?: unknown) {
    const { status, body } = await lab.github(method, `/repos/${path}`, payload);
    if (status >= 300) throw new Error(`${method} ${path}: ${status} ${JSON.stringify(body)}`);
    return body;
  }

  return {
    controlPlane,
    gitops,
    github,

    /** Commits to a branch of the control plane, and returns the commit. */
    async push(changes: Record<string, string | null>, branch = 'main'): Promise<string> {
      await lab.setRepository({ name: controlPlane, branches: { [branch]: changes } });
      return (await github('GET', `${controlPlane}/git/ref/heads/${branch}`)).object.sha;
    },

    merge: (pull: number, merge_method = 'merge') =>
      github('PUT', `${gitops}/pulls/${pull}/merge`, { merge_method }),

    async pin(environment: string): Promise<string> {
      const files = await lab.files({ repository: controlPlane, branch: environment });
      return parse(files['base-repo.yaml']!).spec.commit;
    },

    /** A commit's latest state in each environment that it has reached. */
    async states(commit: string): Promise<Record<string, string>> {
      const { statuses } = await github('GET', `${controlPlane}/commits/${commit}/status`);
      return Object.fromEntries(
        statuses.map(({ context, state }: any) => [context.replace('kalypso/', ''), state]),
      );
    },
  };
}
