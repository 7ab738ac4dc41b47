import { fullName, type RepositoryAddress } from '../../constructs/github/repository-address.js';
import { MAIN_BRANCH } from '../../constructs/layout.js';
import { at, type GitHub } from '../clients/github.js';
import {
  checkControlPlane,
  type DeclaredEnvironment,
  type Destination,
  destinationOf,
} from './control-plane.js';
import { error, type Finding, tidy } from './finding.js';
import { GitHubSources } from './read/github-sources.js';
import { readWorkflows, type WorkflowTraits } from './workflows.js';
import { validOfKind } from './read/manifest.js';

export interface ControlPlaneReport {
  /** The repository has no commits. Its one finding is then `repository-empty`. */
  readonly empty: boolean;
  readonly findings: Finding[];
  readonly environments: DeclaredEnvironment[];
  readonly workflows: WorkflowTraits;
}

/** Checks main and every branch that it leads to. Needs only read access. */
export async function validateRepository(
  github: GitHub,
  address: RepositoryAddress,
): Promise<ControlPlaneReport> {
  const sources = new GitHubSources(github, address);
  const main = await sources.read(address, MAIN_BRANCH);
  if (!main) {
    const finding = await explainMissingMain(github, sources, address);
    const empty = finding.rule === 'repository-empty';
    return { empty, findings: [finding], environments: [], workflows: readWorkflows(new Map()) };
  }
  const { findings, environments } = await checkControlPlane(sources, main);
  const workflows = readWorkflows(main.snapshot.files);
  return { empty: false, findings: tidy(findings), environments, workflows };
}

/** Where a branch would send its manifests, were it declared as an environment. */
export async function destinationsOf(
  github: GitHub,
  address: RepositoryAddress,
  branch: string,
): Promise<Destination[]> {
  const read = await new GitHubSources(github, address).read(address, branch);
  return validOfKind(read?.sync().manifests ?? [], 'GitOpsRepo').map(destinationOf);
}

async function explainMissingMain(
  github: GitHub,
  sources: GitHubSources,
  address: RepositoryAddress,
): Promise<Finding> {
  const name = fullName(address);
  if (!(await sources.isVisible(address))) {
    const message = `${name} does not exist, or this token cannot see it.`;
    return error(
      'repository-missing',
      {},
      message,
      'Correct the address, or use a token that can.',
    );
  }
  const { data: branches } = await github.repos.listBranches({ ...at(address), per_page: 1 });
  if (branches.length === 0) {
    const fix = 'Push a control plane to it, or run up with --seed-empty.';
    return error('repository-empty', {}, `${name} is empty.`, fix);
  }
  const message = `${name} has no branch "${MAIN_BRANCH}", where the scheduler starts.`;
  return error('main-missing', {}, message, `Create it, or rename a branch to ${MAIN_BRANCH}.`);
}
