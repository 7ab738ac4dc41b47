import { AKS_TYPE } from '../lab/azure/model.js';
import type { KubeObject } from '../lab/kubernetes/client.js';
import { clusterObjects } from '../lab/kubernetes/snapshot.js';
import type { Lab } from '../lab/lab.js';
import { mask } from './mask.js';

/** Values by path, such as `github/lab-org/gitops/labels/promoted/color`. */
export type Facts = Record<string, string>;

export interface World {
  /** Every fact, including ids, UIDs, commits and marks. It compares within one run only. */
  exact: Facts;
  /** What another run in another lab would give too. A branch is its files. */
  portable: Facts;
}

const IDENTITY = /\/(id|uid|commit|revision)$/;
/** Their `spec` holds values that Kubernetes assigns, or is long and comes from a chart. */
const SPEC_IGNORED = /^(Service|Job|CustomResourceDefinition)\//;
/** Nothing reads it since GitHub retired downloads. The provider sets it after the create, and never again. */
const RETIRED = /\/settings\/has_downloads$/;
const filesByCommit = new Map<string, Facts>();

export async function worldOf(lab: Lab, { isOnAks = false } = {}): Promise<World> {
  const { github, azure } = await lab.snapshot();
  const exact: Facts = {};
  for (const [repository, { refs, ...rest }] of Object.entries(github)) {
    addFacts(exact, `github/${repository}`, rest);
    for (const [ref, commit] of Object.entries(refs)) {
      if (!filesByCommit.has(commit))
        filesByCommit.set(commit, await lab.files({ repository, branch: commit }));
      const branch = { commit, exists: true, files: filesByCommit.get(commit) };
      addFacts(exact, `github/${repository}/${ref}`, branch);
    }
  }
  for (const [id, resource] of Object.entries(azure))
    addFacts(exact, `azure/${id.replace(/^.*?\/resourceGroups\//i, '')}`, resource);
  // The lab's one API server keeps the objects of a deleted AKS cluster.
  if (!isOnAks || Object.values(azure).some(({ type }) => type === AKS_TYPE))
    for (const [key, value] of await clusterFacts(lab)) addFacts(exact, `cluster/${key}`, value);
  return { exact, portable: portable(exact, lab) };
}

async function clusterFacts(lab: Lab): Promise<Map<string, object>> {
  const facts = new Map<string, any>();
  for (const [key, object] of await clusterObjects(lab.kubernetes)) {
    const { namespace, labels, uid } = object.metadata;
    if (key.endsWith('/kube-root-ca.crt')) continue;
    if (object.type !== 'helm.sh/release.v1') {
      facts.set(key, describe(key, object));
      continue;
    }
    // A resumed install may take a second revision. Only the last one says how the release is.
    const [release, revision] = [`Release/${namespace}/${labels.name}`, Number(labels.version)];
    if (revision > (facts.get(release)?.revision ?? 0))
      facts.set(release, { uid, revision, status: labels.status });
  }
  return facts;
}

function describe(key: string, { metadata, spec, data = {} }: KubeObject) {
  const decoded = Object.entries<string>(data).map(([name, value]) => [
    name,
    key.startsWith('Secret/') ? Buffer.from(value, 'base64').toString() : value,
  ]);
  return {
    exists: true,
    uid: metadata.uid,
    labels: metadata.labels,
    terminating: metadata.deletionTimestamp && true,
    spec: SPEC_IGNORED.test(key) ? undefined : spec,
    data: Object.fromEntries(decoded),
  };
}

function addFacts(facts: Facts, path: string, value: unknown): void {
  if (value === undefined || value === null) return;
  if (typeof value !== 'object') facts[path] = String(value);
  else for (const [key, inner] of Object.entries(value)) addFacts(facts, `${path}/${key}`, inner);
}

function portable(exact: Facts, { env }: Lab): Facts {
  // Named before masking, so that the wrong token in a secret still shows.
  const tokens = Object.entries(env).filter(([name]) => name.endsWith('_TOKEN'));
  const named = (value: string) =>
    tokens.reduce((text, [name, token]) => text.replaceAll(token, `<${name}>`), value);
  return Object.fromEntries(
    Object.entries(exact)
      .filter(([path]) => !IDENTITY.test(path) && !RETIRED.test(path))
      .map(([path, value]) => [mask(path), mask(named(value))]),
  );
}

/** The paths at which two sets of facts differ. */
export function differences(expected: Facts, actual: Facts): string[] {
  const paths = Object.keys({ ...expected, ...actual });
  return paths.filter((path) => expected[path] !== actual[path]);
}
