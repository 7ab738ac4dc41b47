import { createRequire } from 'node:module';

/** Loads a package when it is first used. Most templates need none, and `import()` cannot be awaited here. */
export function lazily(name: string): () => unknown {
  let loaded: unknown;
  return () => (loaded ??= createRequire(import.meta.url)(name) as unknown);
}
