import { mkdir, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { dirname, join, posix } from 'node:path';
import { execa } from 'execa';
import ignore from 'ignore';
import { type Document, parseAllDocuments, parseDocument, stringify, visit } from 'yaml';
import type { Sandbox } from '../environment.js';
import { tool } from '../tools.js';
import type { KubeObject } from './client.js';
import { isMarked } from './inventory.js';
import type { Artifact } from './source-controller.js';
import { NotReady } from './status.js';

const ALWAYS_IGNORED = '.git/ .gitignore .gitmodules .gitattributes'.split(' ');
/** Flux drops all of these as soon as a source has one pattern of its own. */
const IGNORED_BY_DEFAULT = `*.jpg *.jpeg *.gif *.png *.wmv *.flv *.tar.gz *.zip .github/ .circleci/
  .travis.yml .gitlab-ci.yml appveyor.yml .drone.yml cloudbuild.yaml codeship-services.yml
  codeship-steps.yml .goreleaser.yml .sops.yaml .flux.yaml`.split(/\s+/);
const KUSTOMIZATION_FILE = /(^|\/)(kustomization\.ya?ml|Kustomization)$/;

interface BuildSpec {
  path?: string;
  targetNamespace?: string;
  patches?: object[];
  postBuild?: { substitute?: Record<string, string> };
}

/** The objects that Flux would apply from `path`, built by the real kustomize. */
export async function buildManifests(
  artifact: Artifact,
  { path = '.', targetNamespace, patches = [], postBuild }: BuildSpec,
  sandbox: Sandbox,
): Promise<KubeObject[]> {
  const files = await includedFiles(artifact);
  const folder = posix.join('/', path, '/').slice(1);
  const inFolder = files.map((file) => file.path).filter((file) => file.startsWith(folder));
  if (folder && inFolder.length === 0) {
    const message = `kustomization path not found: stat ${path}: no such file or directory`;
    throw new NotReady('ArtifactFailed', message);
  }
  const resources = resourcesAmong(inFolder).map((resource) => resource.slice(folder.length));
  if (resources.length === 0) return [];

  const root = await mkdtemp(join(sandbox.dir, 'build-'));
  try {
    for (const file of files) {
      const target = join(root, file.path);
      await mkdir(dirname(target), { recursive: true });
      await writeFile(target, await artifact.git.blob(file.sha));
    }
    // Flux edits a folder's own kustomization, so its replacements see the target namespace.
    const own = inFolder.find((file) => file.replace(KUSTOMIZATION_FILE, '$1') === folder);
    const file = join(root, own ?? `${folder}kustomization.yaml`);
    const kustomization = parseDocument(
      own ? await readFile(file, 'utf8') : stringify({ resources }),
    );
    if (kustomization.errors.length > 0) {
      throw new NotReady('BuildFailed', `${own}: ${kustomization.errors[0]!.message}`);
    }
    if (targetNamespace) kustomization.set('namespace', targetNamespace);
    if (patches.length > 0)
      kustomization.set('patches', [...(kustomization.toJS().patches ?? []), ...patches]);
    await writeFile(file, String(kustomization));
    const { failed, stdout, stderr } = await execa(
      tool('kubectl'),
      ['kustomize', '--load-restrictor=LoadRestrictionsNone', dirname(file)],
      { reject: false, extendEnv: false, env: sandbox.env },
    );
    if (failed) {
      throw new NotReady('BuildFailed', `kustomize build failed: ${stderr.replaceAll(root, '')}`);
    }
    return parseAllDocuments(stdout).map((document) =>
      substituted(document, postBuild?.substitute),
    );
  } finally {
    await rm(root, { recursive: true });
  }
}

/** Flux substitutes in the text that kustomize wrote, so a value that is all digits becomes a number. */
function substituted(document: Document, variables: Record<string, string> = {}): KubeObject {
  const object: KubeObject = document.toJS();
  if (Object.keys(variables).length === 0 || isMarked(object, 'substitute', 'disabled'))
    return object;
  const text = document
    .toString({ lineWidth: 0 })
    .replace(/\$\$|\$\{(\w+)(?::?[=-]([^}]*))?\}/g, (_, name?: string, fallback = '') =>
      name ? variables[name]?.replaceAll('\n', '') || fallback : '$',
    );
  const result = parseDocument(text, { version: '1.1' });
  // The parser takes "." and "e5" for numbers. In Go a number needs a digit before its exponent.
  visit(result, {
    Scalar(_, node) {
      if (Number.isNaN(node.value) && !/nan/i.test(node.source!)) node.value = node.source;
    },
  });
  return result.toJS();
}

/** Every YAML file, except that a folder with its own kustomization is built through it. */
function resourcesAmong(files: string[]): string[] {
  const bases = files
    .filter((file) => KUSTOMIZATION_FILE.test(file))
    .map((file) => file.replace(/[^/]+$/, ''))
    .sort((left, right) => left.length - right.length);
  const resources = files.flatMap(
    (file) => bases.find((base) => file.startsWith(base)) ?? (/\.ya?ml$/.test(file) ? file : []),
  );
  return [...new Set(resources)];
}

async function includedFiles({ git, commit, ignore: ownPatterns = '' }: Artifact) {
  const files = (await git.tree(commit)).filter(({ type }) => type === 'blob');
  const given = [];
  for (const { path, sha } of files.filter(
    ({ path }) => posix.basename(path) === '.sourceignore',
  )) {
    const lines = (await git.blob(sha)).toString().split('\n');
    given.push(...rules(lines, path.replace(/[^/]+$/, '')));
  }
  given.push(...rules(ownPatterns.split('\n')));
  const all = [...rules(ALWAYS_IGNORED), ...(given.length > 0 ? given : rules(IGNORED_BY_DEFAULT))];
  // Unlike in git, the last match wins even inside an excluded folder.
  return files.filter(({ path }) => all.findLast((rule) => rule.matches(path))?.includes ?? true);
}

function rules(lines: string[], folder = '') {
  return lines
    .map((line) => line.trimEnd())
    .filter((line) => line && !line.startsWith('#'))
    .map((line) => {
      const pattern = ignore({ ignoreCase: false }).add(line.replace(/^!/, ''));
      return {
        includes: line.startsWith('!'),
        matches: (path: string) =>
          path.startsWith(folder) && pattern.ignores(path.slice(folder.length)),
      };
    });
}
