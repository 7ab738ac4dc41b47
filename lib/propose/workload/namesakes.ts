/** Workloads of one name in two repositories share a topic, and namespaces on the members. */
import { fullName, repositoryUrl } from '../../../constructs/github/repository-address.js';
import { at, headOf, readFile } from '../../clients/github.js';
import { unlessAbsent } from '../../clients/http.js';
import { repositoryKey, repositoryName } from '../../control-plane/read/addresses.js';
import { validOfKind } from '../../control-plane/read/manifest.js';
import { isYaml } from '../../control-plane/read/snapshot.js';
import { refuse } from '../../errors.js';
import { openOnTopic } from '../branches.js';
import { type BranchAddress, branchKey, type Draft } from '../draft.js';
import { manifestsIn } from './find.js';
import type { WorkloadPlan } from './plan.js';

function basesOf(folders: WorkloadPlan['folders']): Iterable<BranchAddress> {
  return new Map([...folders.values()].map(({ base }) => [branchKey(base), base])).values();
}

/** Refuses if an open pull request on `topic` registers another repository, and so is not ours to close. */
export async function requireOwnTopic(
  draft: Draft,
  topic: string,
  { folder, folders, workload, isGenerated }: WorkloadPlan,
): Promise<void> {
  const own = repositoryKey(repositoryUrl(folder.repository));
  for (const base of basesOf(folders)) {
    const against = { repository: base.repository, base: base.branch };
    for (const { url, branch } of await openOnTopic(draft.github, topic, against)) {
      const registered = await registeredBy(draft, base, branch);
      const [other] = registered;
      if (other === undefined || registered.map(repositoryKey).includes(own)) continue;
      refuse(
        'PROPOSAL_CONFLICT',
        `${url} registers ${repositoryName(other)}, whose Workload is also named ${workload.name}.`,
        isGenerated
          ? `Wait until it is merged or closed, and run this again. Or commit a Workload with another name to ${fullName(folder.repository)}.`
          : `Rename the Workload in ${fullName(folder.repository)}, or close that pull request if it is not wanted. Then run this again.`,
      );
    }
  }
}

/** Says whose data the workload would find, if a deleted registration of another repository had its name. */
export async function inheritedData(
  draft: Draft,
  { folder, folders, workload }: WorkloadPlan,
): Promise<string | undefined> {
  const { github } = draft;
  const own = repositoryKey(repositoryUrl(folder.repository));
  for (const base of basesOf(folders)) {
    const { repository, branch: sha } = base;
    for (const { path } of draft
      .filesOn(base)
      .filter(({ after }) => registeredIn(after).length > 0)) {
      // The newest commit deleted the file, so the one before it has its last text.
      const { data } = await github.repos.listCommits({
        ...at(repository),
        sha,
        path,
        per_page: 2,
      });
      const last = data[1] && (await readFile(github, repository, data[1].sha, path));
      const other = registeredIn(last?.text).find((url) => repositoryKey(url) !== own);
      if (other)
        return `${repositoryName(other)} once had the name ${workload.name}. Unless its namespaces have been deleted on every member, this workload gets them, with their Secrets and volumes. If it must not, give its Workload another name.`;
    }
  }
  return undefined;
}

function registeredIn(text = ''): string[] {
  return validOfKind(manifestsIn(text), 'WorkloadRegistration').map(
    ({ spec }) => spec.workload.repo,
  );
}

/** The repositories of the registrations in the files that `branch` changes. */
async function registeredBy(draft: Draft, base: BranchAddress, branch: string): Promise<string[]> {
  const { github } = draft;
  const { repository } = base;
  const [parent, head] = [await draft.head(base), await headOf(github, repository, branch)];
  if (!parent || !head) return [];
  const comparison = await unlessAbsent(
    github.repos.compareCommitsWithBasehead({ ...at(repository), basehead: `${parent}...${head}` }),
  );
  const paths = (comparison?.data.files ?? []).map(({ filename }) => filename).filter(isYaml);
  const files = await Promise.all(paths.map((path) => readFile(github, repository, head, path)));
  return files.flatMap((file) => registeredIn(file?.text));
}
