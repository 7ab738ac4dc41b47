import {
  fullName,
  parseRepositoryAddress,
  type RepositoryAddress,
  repositoryUrl,
} from '../../../constructs/github/repository-address.js';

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

/** Flux gets a token and no SSH key, and on GitHub a page of a repository cannot be cloned. */
export function fluxCanClone(url: string): boolean {
  const isOnGitHub = /^https?:\/\/([^/]*@)?(www\.)?github\.com(\/|$)/i.test(url);
  if (!isOnGitHub) return /^https?:\/\/\S+$/.test(url);
  return /^https?:\/\/[^/]+\/[\w-]+\/[\w.-]+\/?$/.test(url);
}

/** Never repeats `url`, which may hold a credential. */
export function urlFix(url: string): string {
  const address = addressIn(url);
  return `Write ${repositoryUrl(address ?? { owner: '<owner>', name: '<name>' })}`;
}

export function isFullCommitId(commit: string): boolean {
  return /^([0-9a-f]{40}|[0-9a-f]{64})$/i.test(commit);
}
