import { deepStrictEqual, ok } from 'node:assert';
import { NAMESPACES } from '../lab/kubernetes/client.js';
import type { Lab } from '../lab/lab.js';

const OWNERS = ['lab-user', 'lab-org'];
const REPOSITORIES = OWNERS.flatMap((owner) =>
  ['kalypso-gitops-old', 'kalypso-control-plane2'].map((name) => `${owner}/${name}`),
);
const GROUP = 'kalypso-rg-old';
const NAMESPACE_NAMES = ['dev2', 'dev-apps', 'stage2', 'kalypso-system-old', 'flux-system2'];
const SECRET = 'gh-repo-secret';
const BRANCHES = ['dev2', 'stage2', 'stage-old'];
const VARIABLES = { NEXT_ENVIRONMENT_STAGE2: 'stage-old', FIRST_ENVIRONMENT_OLD: 'dev2' };

/** A rollback keeps a repository or AKS cluster that has gained content, so the caller chooses. */
export interface Places {
  /** Whether to plant namespaces. Every AKS cluster shows them too. @default true */
  cluster?: boolean;
  /** Existing repositories, as `owner/name`, that get branches and variables. @default none */
  inside?: string[];
}

/**
 * Plants other people's things with names close to the installation's. The function it returns
 * throws unless each of them is exactly as it was, down to ids and commits.
 */
export async function plantBystanders(lab: Lab, { cluster = true, inside = [] }: Places = {}) {
  for (const name of REPOSITORIES) await plantRepository(lab, name);
  lab.addAzureResource({ resourceGroup: GROUP, name: 'kalypso-cluster-old' });
  for (const name of cluster ? NAMESPACE_NAMES : []) await plantNamespace(lab, name);
  for (const name of inside) {
    const branches = Object.fromEntries(BRANCHES.map((branch) => [branch, { 'NOTES.md': branch }]));
    ok((await lab.snapshot()).github[name], `${name} must exist before bystanders go into it.`);
    await lab.setRepository({ name, branches, variables: VARIABLES });
  }

  const planted = await bystandersIn(lab, inside);
  return async () => deepStrictEqual(await bystandersIn(lab, inside), planted);
}

function plantRepository(lab: Lab, name: string) {
  return lab.setRepository({
    name,
    branches: { main: { 'README.md': 'Theirs\n' }, dev: { 'README.md': 'Theirs\n' } },
    variables: { FIRST_ENVIRONMENT: 'dev' },
    secrets: { CONTROL_PLANE_TOKEN: 'theirs' },
    labels: ['promoted'],
  });
}

async function plantNamespace(lab: Lab, name: string) {
  if (await lab.kubernetes.get(`${NAMESPACES}/${name}`)) return;
  await lab.kubernetes.request('POST', NAMESPACES, { metadata: { name } });
  await lab.kubernetes.request('POST', `${NAMESPACES}/${name}/secrets`, {
    metadata: { name: SECRET },
    stringData: { token: 'theirs' },
  });
}

async function bystandersIn(lab: Lab, inside: string[]) {
  const { github, azure, cluster } = await lab.snapshot();
  return structuredClone({
    repositories: REPOSITORIES.map((name) => github[name]),
    azure: Object.values(azure).filter(({ id }) => id.split('/').includes(GROUP)),
    cluster: Object.entries(cluster).filter(([key]) =>
      NAMESPACE_NAMES.includes(key.split('/')[1]!),
    ),
    inside: inside.map((name) => ({
      branches: BRANCHES.map((branch) => github[name]?.refs[`refs/heads/${branch}`]),
      variables: Object.keys(VARIABLES).map((variable) => github[name]?.variables[variable]),
    })),
  });
}
