/** The local modules of `templates/modules`, as the files that go beside a root module. */
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { readFolder, renderFile } from '../templates.js';
import { escapeOpenings } from './strings.js';

/** Contents by path, with `/` between folders on every system. */
export type Files = ReadonlyMap<string, string>;

export type ModuleName =
  | 'repository'
  | 'inventory'
  | 'control-plane'
  | 'gitops'
  | 'variable'
  | 'member'
  | 'kubeconfig-check'
  | 'environment'
  | 'reviewed-environment'
  | 'brought-environment';

/** Where the modules go, and whether their `prevent_destroy` is lifted there. */
export interface ModuleFolder {
  readonly path: string;
  readonly allowDestroy: boolean;
}

const STARTER_FOLDERS = ['control-plane', 'gitops'];
const TEMPLATE_VALUES = {
  controlPlane: '${control_plane}',
  gitops: '${gitops}',
  environment: '${environment}',
  commit: '${commit}',
};
const GITATTRIBUTES = `# Terraform copies these files as they are checked out, and workflows fail with CRLF.
* text eol=lf
`;

/** The files of some modules, and of those that they call. */
export function moduleFiles(folder: ModuleFolder, called: Iterable<ModuleName>): Files {
  const files = new Map<string, string>();
  const names = new Set<string>(called);
  for (const name of names) {
    for (const [file, text] of Object.entries(sourceOf(name))) {
      // Terraform takes only a literal here, so it cannot be a variable.
      const guarded = text.replaceAll(
        'prevent_destroy = true',
        `prevent_destroy = ${!folder.allowDestroy}`,
      );
      files.set(`${folder.path}/${name}/${file}`, guarded);
      for (const [nested] of text.matchAll(/(?<=source += "\.\.\/)[\w-]+/g)) names.add(nested);
    }
  }
  if (!names.has('seeded-files')) return files;
  for (const [file, text] of starterFiles())
    files.set(`${folder.path}/seeded-files/templates/${file}`, text);
  return files;
}

function sourceOf(name: string): Record<string, string> {
  const base = name === 'reviewed-environment' && readFolder('modules/environment');
  return { ...base, ...readFolder(`modules/${name}`) };
}

/** Each starter file as it lands, or as a `.tftpl` where it holds a value. */
function starterFiles(): [string, string][] {
  const files = STARTER_FOLDERS.flatMap((folder) =>
    Object.entries(readFolder(folder)).map(([name, source]): [string, string] => {
      const file = `${folder}/${name}`;
      return source.includes('<%')
        ? [`${file}.tftpl`, renderFile(file, TEMPLATE_VALUES, escapeOpenings)]
        : [file, source];
    }),
  );
  return [['.gitattributes', GITATTRIBUTES], ...files];
}

/** Writes modules into a generated folder. Unchanged files stay, because a run may be reading them. */
export function writeModules(root: string, files: Files): void {
  const modules = new Set([...files.keys()].map((file) => file.split('/', 2).join('/')));
  const wanted = new Map([...files].map(([file, text]) => [path.join(root, file), text]));
  for (const [file, text] of wanted) {
    mkdirSync(path.dirname(file), { recursive: true });
    if (!existsSync(file) || readFileSync(file, 'utf8') !== text) writeFileSync(file, text);
  }
  // Terraform would also read a file that an earlier release left.
  for (const module of modules) {
    const entries = readdirSync(path.join(root, module), { recursive: true, withFileTypes: true });
    for (const entry of entries.filter((one) => one.isFile())) {
      const file = path.join(entry.parentPath, entry.name);
      if (!wanted.has(file)) rmSync(file);
    }
  }
}
