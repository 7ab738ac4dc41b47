/** Every released version of the starter files. An upgrade uses them as merge bases. */
import { createHash } from 'node:crypto';
import { readFolder, renderFile, type TemplateValues } from '../../../constructs/templates.js';

/** What `templates/released/texts.json` holds. Keys are paths under `templates/`. */
export interface ReleasedTexts {
  /** The files that every installation got. */
  readonly firstRelease: readonly string[];
  /** Each file's versions, oldest first, as lists of lines. */
  readonly texts: Readonly<Record<string, readonly (readonly string[])[]>>;
}

/** The folders of `templates/` that `upgrade` follows, and which of their files. */
export const FOLDERS = {
  'control-plane/main': /^(\.github\/|templates\/|README\.md$)/,
  'control-plane/preview': /^\.github\//,
  'control-plane/seed': /^README\.md$/,
  'gitops/main': /^(\.github\/|README\.md$)/,
  'gitops/environment': /^\.github\//,
  'gitops/seed': /^README\.md$/,
};

export type TemplateFolder = keyof typeof FOLDERS;

export interface Version {
  /** A hash of the template, and so the same in every installation. */
  readonly id: string;
  readonly text: string;
  /** Whether a text is this version, whichever repositories and environment it names. */
  readonly matches: (text: string) => boolean;
}

export interface StarterFile {
  /** Its path on the branch. */
  readonly path: string;
  /** Oldest first. The last is `current`. */
  readonly versions: readonly Version[];
  readonly current: Version;
  /** Whether it came after the first release, so that an installation may never have had it. */
  readonly isAddition: boolean;
}

const PLACEHOLDER = '\0';

export function releasedTexts(): ReleasedTexts {
  return JSON.parse(readFolder('released')['texts.json'] ?? '') as ReleasedTexts;
}

/** This release's sources, by path inside the folder. */
export function sourcesIn(folder: TemplateFolder): [path: string, source: string][] {
  return Object.entries(readFolder(folder)).filter(([path]) => FOLDERS[folder].test(path));
}

export function starterFiles(
  folder: TemplateFolder,
  values: TemplateValues,
  { firstRelease, texts }: ReleasedTexts,
): StarterFile[] {
  return sourcesIn(folder).map(([path, source]) => {
    const file = `${folder}/${path}`;
    const earlier = (texts[file] ?? [])
      .map((lines) => lines.join('\n'))
      .filter((one) => one !== source);
    const current = versionOf(file, source, values);
    const versions = [...earlier.map((one) => versionOf(file, one, values)), current];
    return { path, versions, current, isAddition: !firstRelease.includes(file) };
  });
}

function versionOf(file: string, source: string, values: TemplateValues): Version {
  const render = (given: TemplateValues): string => renderFile(file, given, () => source);
  const blank = Object.fromEntries(Object.keys(values).map((key) => [key, PLACEHOLDER]));
  const parts = render(blank).split(PLACEHOLDER);
  return {
    id: createHash('sha256').update(source).digest('hex').slice(0, 12),
    text: render(values),
    matches: (text) => isJoinedByNames(parts, text.replaceAll('\r\n', '\n')),
  };
}

/** Whether a text is these parts with a name between each two. A workflow is too long for a RegExp. */
function isJoinedByNames([first = '', ...others]: readonly string[], text: string): boolean {
  if (!text.startsWith(first)) return false;
  let end = first.length;
  for (const [index, part] of others.entries()) {
    const start =
      index === others.length - 1 ? text.lastIndexOf(part) : text.indexOf(part, end + 1);
    if (start <= end || !/^[\w./-]+$/.test(text.slice(end, start))) return false;
    end = start + part.length;
  }
  return end === text.length;
}
