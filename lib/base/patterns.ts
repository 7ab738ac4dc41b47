import picomatch from 'picomatch';

/** As `fnmatch`, in which a star stops at a slash. */
export function matchesGlob(
  patterns: readonly string[] = [],
  name: string,
  nocase = false,
): boolean {
  return patterns.some((one) => one !== '' && picomatch.isMatch(name, one, { dot: true, nocase }));
}

/** In any case, and with a star that also spans slashes. */
export function matchesWildcard(patterns: readonly string[] = [], name: string): boolean {
  const flat = (text: string): string => text.replaceAll('/', ':');
  return matchesGlob(patterns.map(flat), flat(name), true);
}
