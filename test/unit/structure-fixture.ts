/** A seeded control plane as files, and the edits that the structure tests make to it. */
import { expect } from '@jest/globals';
import { renderFile } from '../../constructs/templates.js';
import { renderFolder } from '../render-folder.js';
import type { Finding } from '../../lib/control-plane/index.js';

type Content = string | Buffer | { link: string };
export type Files = Record<string, Content>;
/** By path: new content, a [from, to] replacement, or null to delete what starts with the path. */
export type Edits = Record<string, Content | [string | RegExp, string] | null>;

export const PIN = 'a'.repeat(40);
export const VALUES = { controlPlane: 'acme/plane', gitops: 'acme/gitops', commit: PIN };
export const DECLARATION = 'main/.environments/dev.yaml';

export const under = (folder: string, files: Files): Files =>
  Object.fromEntries(Object.entries(files).map(([file, text]) => [`${folder}/${file}`, text]));

export const inside = (folder: string, files: Files): Files =>
  Object.fromEntries(
    Object.entries(files)
      .filter(([file]) => file.startsWith(`${folder}/`))
      .map(([file, text]) => [file.slice(folder.length + 1), text]),
  );

export const environment = (name: string): Files => ({
  [`main/.environments/${name}.yaml`]: renderFile('control-plane/declaration.yaml', {
    ...VALUES,
    environment: name,
  }),
  ...under(name, renderFolder('control-plane/seed', VALUES)),
  ...under(name, renderFolder('control-plane/environment', { ...VALUES, environment: name })),
});

/** What we seed, with one folder a branch. */
export const SEEDED = {
  ...under('main', renderFolder('control-plane/main', VALUES)),
  ...environment('dev'),
};

export function edited(files: Files, edits: Edits): Files {
  const result = { ...files };
  for (const [target, edit] of Object.entries(edits)) {
    if (edit === null) {
      for (const file of Object.keys(result)) if (file.startsWith(target)) delete result[file];
    } else if (Array.isArray(edit)) {
      expect(result[target]).toMatch(edit[0]);
      result[target] = String(result[target]).replace(...edit);
    } else result[target] = edit;
  }
  return result;
}

export const config = (name: string, labels: object = {}): string =>
  JSON.stringify({
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name, labels: { 'platform-config': 'true', ...labels } },
  });

export const summary = (findings: Finding[]): string[] =>
  findings.map(({ severity, rule }) => `${severity} ${rule}`);
