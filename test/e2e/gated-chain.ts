/** Two repositories with the seeded workflows, made without Terraform, and members played by hand. */
import {
  causeContext,
  HEALTHY_DESCRIPTION,
  registrationName,
  reportContext,
} from '../../constructs/member-layout.js';
import { readFolder, renderFile } from '../../constructs/templates.js';
import { chainOf, promotionOf } from '../lab/chain.js';
import type { Lab } from '../lab/lab.js';

export const GATE_FILE = '.github/workflows/health-gate.yaml';
export const CHECK_FILE = '.github/workflows/check-promote.yaml';
/** Not `main`, as in some brought repositories. */
export const GITOPS_DEFAULT = 'trunk';

export type GatedChain = Awaited<ReturnType<typeof gatedChain>>;

/** The chain is dev, then stage. Each owner gets one of its own. `older` replaces templates' sources. */
export async function gatedChain(
  lab: Lab,
  owner: string,
  older: Record<string, string | null> = {},
) {
  const chain = chainOf(lab, owner);
  const { controlPlane, gitops, github } = chain;
  const values = { controlPlane, gitops, environment: 'dev', commit: '' };
  const seeded = (folder: string) =>
    Object.fromEntries(
      Object.keys(readFolder(folder))
        // A push to main then starts nothing.
        .filter((file) => file.startsWith('.github/') && !file.endsWith('/ci.yaml'))
        .filter((file) => older[`${folder}/${file}`] !== null)
        .map((file) => [
          file,
          renderFile(`${folder}/${file}`, values, (source) => older[`${folder}/${file}`] ?? source),
        ]),
    );
  const pin = { 'base-repo.yaml': renderFile('control-plane/seed/base-repo.yaml', values) };
  await lab.setRepository({
    name: controlPlane,
    permission: 'admin',
    branches: { main: seeded('control-plane/main'), dev: pin, stage: pin },
    variables: { NEXT_ENVIRONMENT_DEV: 'stage' },
  });
  await lab.setRepository({
    name: gitops,
    permission: 'admin',
    branches: { [GITOPS_DEFAULT]: seeded('gitops/main'), dev: seeded('gitops/environment') },
    defaultBranch: GITOPS_DEFAULT,
    secrets: { CONTROL_PLANE_TOKEN: lab.env.KALYPSO_PROMOTION_TOKEN },
    workflowStates: { 'check-promote.yaml': 'disabled_manually' },
  });
  lab.enableWorkflows();
  await lab.workflowRuns();
  await lab.setRepository({ name: gitops, workflowStates: {} });
  let count = 0;

  async function proposeFiles(files: Record<string, string>, labels: string[]): Promise<number> {
    const head = `deployment/${++count}`;
    const { object } = await github('GET', `${gitops}/git/ref/heads/dev`);
    await github('POST', `${gitops}/git/refs`, { ref: `refs/heads/${head}`, sha: object.sha });
    await lab.setRepository({ name: gitops, branches: { [head]: files } });
    const pull = await github('POST', `${gitops}/pulls`, { title: 'Update', head, base: 'dev' });
    await github('POST', `${gitops}/issues/${pull.number}/labels`, { labels });
    return pull.number;
  }

  async function mergeFiles(files: Record<string, string>, labels: string[]): Promise<string> {
    return (await chain.merge(await proposeFiles(files, labels))).sha;
  }

  const post = (sha: string, context: string, state: string, description: string) =>
    github('POST', `${gitops}/statuses/${sha}`, { context, state, description });

  async function statusOf(repository: string, commit: string, name: string) {
    const { statuses } = await github('GET', `${repository}/commits/${commit}/status`);
    const status = statuses.find(({ context }: any) => context === name);
    return status && `${status.state}: ${status.description}`;
  }

  return {
    ...chain,
    post,
    proposeFiles,
    mergeFiles,

    /** Merges a commit of main into dev, by default a new one, as the scheduler would propose it. */
    async deliver({ commit = '', labels = ['promoted'], isEarly = false, more = {} } = {}) {
      commit ||= await chain.push({ 'NOTES.md': `Change ${++count}` });
      const { early, stamp } = promotionOf(commit, 'dev', ++count);
      const merged = await mergeFiles({ ...early, ...(!isEarly && stamp), ...more }, labels);
      return { commit, merged, stamp };
    },

    register(member: string, { minutes = 15, environments = ['dev'] } = {}) {
      const value = { environments, clusterType: 'default', healthTimeoutMinutes: minutes };
      const variables = { [registrationName(member)]: JSON.stringify(value) };
      return lab.setRepository({ name: gitops, variables });
    },
    unregister: (member: string) =>
      github('DELETE', `${gitops}/actions/variables/${registrationName(member)}`),

    report: (member: string, sha: string, state = 'success', description = HEALTHY_DESCRIPTION) =>
      post(sha, reportContext(member, 'dev'), state, description),
    reportCause: (member: string, sha: string, cause: string) =>
      post(sha, causeContext(member, 'dev') + cause, 'failure', 'health check failed'),

    promote: (promoted_commit_id: string) =>
      github('POST', `${controlPlane}/actions/workflows/cd.yaml/dispatches`, {
        ref: 'main',
        inputs: { environment: 'dev', promoted_commit_id },
      }),
    async pinByHand(commit: string) {
      const text = renderFile('control-plane/seed/base-repo.yaml', { ...values, commit });
      if ((await chain.pin('dev')) !== commit) await chain.push({ 'base-repo.yaml': text }, 'dev');
    },

    runGate: (inputs: Record<string, string> = {}) =>
      github('POST', `${gitops}/actions/workflows/health-gate.yaml/dispatches`, {
        ref: GITOPS_DEFAULT,
        inputs: { environment: 'dev', ...inputs },
      }),

    /** What a commit of main shows for dev, as `<state>: <description>`. */
    shown: (commit: string) => statusOf(controlPlane, commit, 'kalypso/dev'),
    /** The same for the gate's own status on a merge. */
    gateShows: (merged: string) => statusOf(gitops, merged, 'kalypso/gate/dev'),

    /** How often the commit was sent on to stage, once every run has ended. */
    async promotions(commit: string): Promise<number> {
      return (await lab.workflowRuns()).filter(
        ({ workflow, inputs }) =>
          workflow === 'cd.yaml' &&
          inputs.environment === 'stage' &&
          inputs.promoted_commit_id === commit,
      ).length;
    },
  };
}

/**
 * A merge on which `size` members have reported healthy, with no run started so far.
 * `pass` runs the gate, and returns its time and its requests with those of the runs that follow.
 */
export async function reportingFleet(lab: Lab, size: number, owner = `fleet-${size}`) {
  const chain = await gatedChain(lab, owner);
  const members = Array.from({ length: size }, (_, index) => `edge-${index + 1}`);
  await lab.setRepository({ name: chain.gitops, actions: { enabled: false } });
  const { commit, merged } = await chain.deliver();
  for (const member of members) {
    await chain.register(member);
    await chain.report(member, merged);
  }
  await lab.workflowRuns();
  await lab.setRepository({ name: chain.gitops, actions: { enabled: true } });

  async function pass() {
    const [earlier, started] = [lab.requests().length, performance.now()];
    await chain.runGate();
    await lab.workflowRuns();
    const seconds = (performance.now() - started) / 1000;
    const requests = lab
      .requests()
      .slice(earlier + 1)
      .filter(({ service, path }) => service === 'github' && path.includes(chain.gitops)).length;
    return { seconds, requests, shown: await chain.shown(commit) };
  }
  return { chain, members, commit, merged, pass };
}
