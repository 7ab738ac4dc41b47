/** A commit together with its tag, written as Flux writes a revision: `v1.2.0@sha1:<commit>`. */
import { shortId } from '../../base/words.js';

/** On the source that the seeded template renders. */
export const REVISION_ANNOTATION = 'kalypso-bootstrap/revision';

export interface Version {
  readonly commit: string;
  readonly tag?: string;
}

/** Git allows more in a tag, but a revision passes through templates, YAML and Markdown. */
const PLAIN_TAG = /^\w[\w./+-]{0,99}$/;

export function revisionOf({ commit, tag }: Version): string {
  return `${tag && PLAIN_TAG.test(tag) ? `${tag}@` : ''}sha1:${commit}`;
}

export function parseRevision(revision: string): Version | undefined {
  const [, tag, commit] = /^(?:(.*)@)?sha1:([0-9a-f]{40})$/.exec(revision) ?? [];
  return commit ? { commit, ...(tag && PLAIN_TAG.test(tag) && { tag }) } : undefined;
}

/** The tag counts only while it is for this commit, since a person may edit one and not the other. */
export function versionAt(commit: string, revision = ''): Version {
  const noted = parseRevision(revision);
  return noted?.commit === commit ? noted : { commit };
}

/** The `manifests.revision` of a target that is pinned by `ref`. Undefined unless that is a tag. */
export function revisionFor(
  ref: string | undefined,
  branch: string,
  commit: string,
): string | undefined {
  if (ref === undefined || ref.replace(/^refs\/heads\//, '') === branch) return undefined;
  const tag = ref.replace(/^refs\/tags\//, '');
  const isId = tag.length >= 4 && commit.startsWith(tag.toLowerCase());
  return !isId && PLAIN_TAG.test(tag) ? revisionOf({ commit, tag }) : undefined;
}

export function describeVersion({ commit, tag }: Version): string {
  return tag ? `${tag} (${shortId(commit)})` : shortId(commit);
}
