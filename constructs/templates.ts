import { readdirSync, readFileSync, statSync } from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import { Eta } from 'eta';

const PACKAGE_ROOT = path.dirname(createRequire(import.meta.url).resolve('#package.json'));
const eta = new Eta({ autoEscape: false, autoTrim: false });

export type TemplateValues = Readonly<Record<string, string>>;

/** Workflows run where this package is not installed, so each carries its script. */
export function inlineScripts(source: string, readScript: (file: string) => string): string {
  return source.replace(/^( *)# inline: (\w+\.(?:py|sh))$/gm, (_, indent: string, name: string) =>
    readScript(`scripts/${name}`)
      .trimEnd()
      .replace(/^(?=.)/gm, indent),
  );
}

function readSource(file: string): string {
  return inlineScripts(
    readFileSync(path.join(PACKAGE_ROOT, 'templates', file), 'utf8'),
    readSource,
  );
}

/** Renders one file under `templates/`. `prepare` sees the template, never the values. */
export function renderFile(
  file: string,
  values: TemplateValues,
  prepare: (source: string) => string = String,
): string {
  return eta.renderString(prepare(readSource(file)), values);
}

/** The files of a folder under `templates/` before rendering, by path inside it. */
export function readFolder(folder: string): Record<string, string> {
  const root = path.join(PACKAGE_ROOT, 'templates', folder);
  const files = readdirSync(root, { recursive: true, encoding: 'utf8' })
    .filter((file) => path.basename(file) !== '.DS_Store')
    .filter((file) => statSync(path.join(root, file)).isFile())
    .sort();
  return Object.fromEntries(
    files.map((file) => [file.replaceAll(path.sep, '/'), readSource(path.join(folder, file))]),
  );
}
