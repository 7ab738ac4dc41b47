import { readdirSync, readFileSync, statSync } from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import { Eta } from 'eta';

const PACKAGE_ROOT = path.dirname(createRequire(import.meta.url).resolve('#package.json'));
const eta = new Eta({ autoEscape: false, autoTrim: false });

export type TemplateValues = Readonly<Record<string, string>>;

/** Renders one file under `templates/`. `prepare` sees the template, never the values. */
export function renderFile(
  file: string,
  values: TemplateValues,
  prepare: (source: string) => string = String,
): string {
  const source = readFileSync(path.join(PACKAGE_ROOT, 'templates', file), 'utf8');
  return eta.renderString(prepare(source), values);
}

/** The files of a folder under `templates/` as they are, by path inside it. */
export function readFolder(folder: string): Record<string, string> {
  const root = path.join(PACKAGE_ROOT, 'templates', folder);
  const files = readdirSync(root, { recursive: true, encoding: 'utf8' })
    .filter((file) => path.basename(file) !== '.DS_Store')
    .filter((file) => statSync(path.join(root, file)).isFile())
    .sort();
  return Object.fromEntries(
    files.map((file) => [
      file.replaceAll(path.sep, '/'),
      readFileSync(path.join(root, file), 'utf8'),
    ]),
  );
}
