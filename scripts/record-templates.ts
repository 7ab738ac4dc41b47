/** Run after changing a workflow, script, Template or README in templates/: `npm run record-templates`. */
import { writeFileSync } from 'node:fs';
import { execaSync } from 'execa';
import { inlineScripts } from '../constructs/templates.js';
import {
  FOLDERS,
  releasedTexts,
  sourcesIn,
  type TemplateFolder,
} from '../lib/fleet/upgrade/releases.js';

const FIRST_RELEASE = 'e9d4b08';
const git = (...args: string[]) =>
  execaSync('git', args, { stripFinalNewline: false, reject: false });

/** An installation can be made from any commit, so texts that were committed unrecorded count too. */
function committed(path: string): string[] {
  const range = `${FIRST_RELEASE}..HEAD`;
  const { stdout } = git(
    'log',
    '--reverse',
    '--topo-order',
    '--full-history',
    '--format=%H',
    range,
    '--',
    path,
    'templates/scripts',
  );
  return [FIRST_RELEASE, ...stdout.split('\n').filter(Boolean)].flatMap((commit) => {
    const { failed, stdout: source } = git('show', `${commit}:${path}`);
    const readScript = (file: string): string => git('show', `${commit}:templates/${file}`).stdout;
    return failed ? [] : inlineScripts(source, readScript);
  });
}

const { firstRelease, texts: recorded } = releasedTexts();
const texts = { ...recorded };
for (const folder of Object.keys(FOLDERS) as TemplateFolder[]) {
  for (const [path, source] of sourcesIn(folder)) {
    const file = `${folder}/${path}`;
    const known = (recorded[file] ?? []).map((lines) => lines.join('\n'));
    const earlier = new Set([...known, ...committed(`templates/${file}`)]);
    earlier.delete(source);
    texts[file] = [...earlier, source].map((text) => text.split('\n'));
  }
}
writeFileSync(
  'templates/released/texts.json',
  `${JSON.stringify({ firstRelease, texts }, null, 1)}\n`,
);
