/**
 * Replaces the CLI that `tsc` wrote with a bundle, because Node.js takes over two seconds to load
 * its thousands of modules one by one. The library's exports stay as `tsc` wrote them.
 */
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { build } from 'esbuild';

const CHUNKS = 'dist/bundle';

rmSync(CHUNKS, { recursive: true, force: true });
const { metafile } = await build({
  entryPoints: ['lib/cli.ts'],
  outdir: 'dist',
  entryNames: 'lib/[name]',
  chunkNames: 'bundle/[name]-[hash]',
  bundle: true,
  // A command then loads only what it imports.
  splitting: true,
  platform: 'node',
  target: 'node20',
  format: 'esm',
  // The provider bindings load CDKTF themselves, and there must be only one copy of it.
  external: ['cdktf', 'constructs', '@cdktf/*'],
  // Bundled CommonJS packages still `require` Node's own modules.
  banner: {
    js: "import { createRequire as requireFrom } from 'node:module';\nconst require = requireFrom(import.meta.url);",
  },
  metafile: true,
  logLevel: 'warning',
});

const packages = new Set(
  Object.keys(metafile.inputs).flatMap(
    (file) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? [],
  ),
);
writeFileSync(`${CHUNKS}/LICENSES.txt`, [...packages].sort().map(notice).join('\n\n'));

/** The licences of bundled packages ask that their text goes with each copy. */
function notice(folder) {
  const read = (file) => readFileSync(`${folder}/${file}`, 'utf8');
  const { name, version, license } = JSON.parse(read('package.json'));
  const texts = readdirSync(folder).filter((file) => /^(licen[cs]e|notice)/i.test(file));
  return [`${name} ${version} (${license})`, ...texts.map(read)].join('\n\n');
}
