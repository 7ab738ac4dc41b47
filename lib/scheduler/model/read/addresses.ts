import {
  fullName,
  parseRepositoryAddress,
  type RepositoryAddress,
  repositoryUrl,
} from '../../../../constructs/github/repository-address.js';

/** The repository that a person means by `url`, whether or not the scheduler can use that form. */
export function addressIn(url: string): RepositoryAddress | undefined {
  try {
    return parseRepositoryAddress(url);
  } catch {
    return undefined;
  }
}

/** How messages name a repository: never with a credential that its address may hold. */
export function repositoryName(url: string): string {
  const address = addressIn(url);
  return address ? fullName(address) : url.replace(/^.*@|^\w+:\/\/|[?#].*|(\.git)?\/*$/gs, '');
}

/** Equal for all spellings of one repository. */
export function repositoryKey(url: string): string {
  return repositoryName(url).toLowerCase();
}

/** The scheduler calls GitHub with the first two segments of the path, exactly as written. */
export function schedulerCanWriteTo(url: string): boolean {
  const address = addressIn(url);
  const path = url.replace(/^[a-z][a-z+]*:\/\/[^/]*/i, '').replace(/[?#].*/s, '');
  const [first = '', owner, name] = path.split('/');
  const isClean = url === url.trim() && !first.includes(':');
  return isClean && address !== undefined && owner === address.owner && name === address.name;
}

/**
 * Whether Flux can reach nothing but GitHub, over TLS. The text itself is compared, because URL
 * parsers disagree on credentials, backslashes and white space. `ci.yaml` has the same pattern.
 */
export function isOnGitHub(url: string): boolean {
  return url.startsWith('https://') && /^https:\/\/(www\.)?github\.com(:443)?\//i.test(url);
}

/** For a URL on GitHub, where a page of a repository cannot be cloned. */
export function fluxCanClone(url: string): boolean {
  return /^https:\/\/[^/]+\/[\w-]+\/[\w.-]+\/?$/.test(url);
}

/** Never repeats `url`, which may hold a credential. */
export function urlFix(url: string): string {
  const address = addressIn(url);
  return `Write ${repositoryUrl(address ?? { owner: '<owner>', name: '<name>' })}`;
}

export function isFullCommitId(commit: string): boolean {
  return /^([0-9a-f]{40}|[0-9a-f]{64})$/i.test(commit);
}
