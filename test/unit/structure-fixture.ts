/** A seeded control plane as files, and the edits that the structure tests make to it. */
import { expect } from '@jest/globals';
import { renderFile } from '../../constructs/templates.js';
import { renderFolder } from '../render-folder.js';
import type { Finding } from '../../lib/scheduler/index.js';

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

/** Addresses that lead to github.com over TLS. */
export const ON_GITHUB = [
  'https://github.com/acme/app',
  'https://GitHub.com/acme/app.git',
  'https://www.github.com/acme/app/',
  'https://github.com:443/acme/app',
];

/** Addresses that lead elsewhere, or that some reader of URLs may take to. Nothing fetches them. */
export const OFF_GITHUB = [
  'https://git.example/acme/app',
  'http://github.com/acme/app',
  'HTTPS://github.com/acme/app',
  'https://github.com.evil.example/acme/app',
  'https://github.com./acme/app',
  'https://github-com/acme/app',
  'https://evil.example/https://github.com/acme/app',
  'https://github.com@evil.example/acme/app',
  'https://github.com:443@evil.example/acme/app',
  'https://evil.example\\@github.com/acme/app',
  'https://evil.example#@github.com/acme/app',
  'https://name:planted@github.com/acme/app',
  'https://github.com:8443/acme/app',
  'https://g\u0131thub.com/acme/app',
  ' https://github.com/acme/app',
  'https://github.com\t.evil.example/acme/app',
  'https://evil.example/\nhttps://github.com/acme/app',
  'ssh://git@github.com/acme/app',
  'git@github.com:acme/app',
  '',
];

/** One object of each kind from which Flux gets an address and our token. */
export function sourcesAt(repo: string, name = 'a') {
  const at = { repo, branch: 'main', path: '.' };
  const object = (kind: string, spec: object, apiVersion = 'scheduler.kalypso.io/v1alpha1') =>
    JSON.stringify({ apiVersion, kind, metadata: { name }, spec });
  return {
    Environment: object('Environment', { controlPlane: at }),
    WorkloadRegistration: object('WorkloadRegistration', { workload: at }),
    BaseRepo: object('BaseRepo', at),
    GitRepository: object(
      'GitRepository',
      { url: repo, secretRef: { name: 'gh-repo-secret' } },
      'source.toolkit.fluxcd.io/v1',
    ),
  };
}
