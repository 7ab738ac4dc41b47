import { MAIN_BRANCH } from '../../../../constructs/layout.js';
import { PROMOTION_FOLDER, STAMP_SYNC } from '../../../../constructs/promotion-layout.js';
import { type GitHub, readFile } from '../../../services/github/client.js';
import { commandLine } from '../../../base/command-line.js';
import type { Repositories } from '../../../services/github/repositories.js';
import type { Warning } from '../../../base/io.js';

const GATE_WORKFLOW = '.github/workflows/health-gate.yaml';
const PINNING_WORKFLOW = '.github/workflows/cd.yaml';
const REPORTING_WORKFLOW = '.github/workflows/check-promote.yaml';

/** The environments for which any of the gate's three workflows is missing or older. */
export async function environmentsWithoutGate(
  github: GitHub,
  { controlPlane, gitops }: Repositories,
  environments: readonly string[],
): Promise<string[]> {
  const [gate, receiver, ...starters] = await Promise.all([
    readFile(github, gitops, undefined, GATE_WORKFLOW),
    readFile(github, controlPlane, MAIN_BRANCH, REPORTING_WORKFLOW),
    ...environments.map((name) => readFile(github, gitops, name, REPORTING_WORKFLOW)),
  ]);
  const isShared = gate !== undefined && /^[^#\n]*\bhealth_state\b/m.test(receiver?.text ?? '');
  return environments.filter(
    (_, index) => !isShared || !/^[^#\n]*\bhealth-gate\.yaml/m.test(starters[index]?.text ?? ''),
  );
}

export function gateMissingWarning(environments: readonly string[]): Warning {
  return {
    code: 'HEALTH_GATE_MISSING',
    message: `The workflows lack the health gate for ${environments.join(', ')}, so a commit may be promoted whatever the members report.`,
    remedy: `Run \`${commandLine('upgrade')}\`, and merge its pull requests.`,
  };
}

/** Whether cd.yaml requests a stamp, and the gate waits for it. */
export async function workflowsProveRendering(
  github: GitHub,
  { controlPlane, gitops }: Repositories,
): Promise<boolean> {
  const [pinning, gate] = await Promise.all([
    readFile(github, controlPlane, MAIN_BRANCH, PINNING_WORKFLOW),
    readFile(github, gitops, undefined, GATE_WORKFLOW),
  ]);
  return Boolean(pinning?.text.includes(STAMP_SYNC) && gate?.text.includes(`${PROMOTION_FOLDER}/`));
}

export const PROOF_MISSING: Warning = {
  code: 'RENDERING_NOT_PROVEN',
  message:
    'The workflows do not prove that merged manifests were rendered from their commit, so a commit that never ran may pass the gate.',
  remedy: `Run \`${commandLine('upgrade')}\`, and merge its pull requests.`,
};
