import { MAIN_BRANCH } from '../../../constructs/layout.js';
import { at, type GitHub, readFile } from '../../clients/github.js';
import { unlessAbsent } from '../../clients/http.js';
import { commandLine } from '../../command-line.js';
import type { Repositories } from '../../installation/repositories.js';
import type { Warning } from '../../io.js';

const GATE_WORKFLOW = '.github/workflows/health-gate.yaml';
const REPORTING_WORKFLOW = '.github/workflows/check-promote.yaml';

/** Those of these environments for which any of the gate's three workflows is missing or older. */
export async function environmentsWithoutGate(
  github: GitHub,
  { controlPlane, gitops }: Repositories,
  environments: readonly string[],
): Promise<string[]> {
  const [gate, receiver, ...starters] = await Promise.all([
    // With no ref, GitHub reads the default branch.
    unlessAbsent(github.repos.getContent({ ...at(gitops), path: GATE_WORKFLOW })),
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
