import { fullName } from '../../../constructs/github/repository-address.js';
import { GATE_VARIABLE_PREFIX, gateVariable } from '../../../constructs/promotion-layout.js';
import { commandLine } from '../../base/command-line.js';
import { at, readFile } from '../../services/github/client.js';
import { unlessHidden } from '../../services/http.js';
import { ok } from '../verdict.js';
import type { Finding, SharedCheck } from './check.js';

const GATE_WORKFLOW = '.github/workflows/health-gate.yaml';
const SUMMARY_WORKFLOW = '.github/workflows/check-promote.yaml';
const IGNORED = { state: 'waiting', warning: 'GATE_OPTIONS_IGNORED' } as const;

/** `autoMerge` and `soakMinutes` reach workflows that know them. Older ones would ignore both in silence. */
export const gateOptions: SharedCheck = {
  id: 'gate-options',
  title: 'Merging and soaking',
  async judge({ config, github, repositories: { gitops }, isApplied }) {
    const wanted = config.environments.flatMap((environment) => {
      const variable = gateVariable(environment.name, environment);
      return variable ? [{ ...environment, variable }] : [];
    });
    if (!isApplied || !gitops || wanted.length === 0) return [];
    const knows = async (branch: string | undefined, path: string): Promise<boolean> =>
      (await readFile(github, gitops, branch, path))?.text.includes(GATE_VARIABLE_PREFIX) === true;
    const [variables, gateKnows, ...branchKnows] = await Promise.all([
      unlessHidden(
        github.paginate(github.actions.listRepoVariables, { ...at(gitops), per_page: 30 }),
      ),
      knows(undefined, GATE_WORKFLOW),
      ...wanted.map(async ({ name, autoMerge }) => !autoMerge || knows(name, SUMMARY_WORKFLOW)),
    ]);

    const findings: Finding[] = [];
    const older = wanted.filter((_, index) => !gateKnows || !branchKnows[index]);
    if (older.length > 0) {
      findings.push({
        ...IGNORED,
        message: `The workflows are too old for the autoMerge or soakMinutes of ${older.map(({ name }) => name).join(', ')}.`,
        remedy: `Run \`${commandLine('upgrade')}\`, and merge its pull requests.`,
      });
    }
    for (const { name, variable } of variables ? wanted : []) {
      if (variables?.some((one) => one.name === variable.name && one.value === variable.value))
        continue;
      findings.push({
        ...IGNORED,
        message: `The variable ${variable.name} does not hold the autoMerge and soakMinutes that the settings give ${name}.`,
        remedy: `Run \`${commandLine('up')}\`. That leaves a variable that it did not make, which you can set with \`gh variable set ${variable.name} --repo ${fullName(gitops)} --body '${variable.value}'\`.`,
      });
    }
    if (findings.length > 0) return findings;
    const described = wanted.flatMap(({ name, autoMerge, soakMinutes }) => [
      ...(autoMerge ? [`${name} merges by itself`] : []),
      ...(soakMinutes ? [`${name} soaks for ${soakMinutes} min`] : []),
    ]);
    return [ok(described.join(', '))];
  },
};
