/** Small control planes, as objects and as a folder with one subfolder a branch. */
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { stringify } from 'yaml';

type Labels = Record<string, string>;
export type Files = Record<string, string | Buffer>;

export interface Plane {
  /** Also its branch in both repositories. */
  environment: string;
  /** On the environment's branch. */
  own: object[];
  main: object[];
  /** What each registered folder holds, by the name of its registration and workspace. */
  teams: Record<string, object[]>;
}

export const PIN = 'c'.repeat(40);
const REPO = 'https://github.com/acme/plane';

export const object = (kind: string, name: string, spec: unknown, labels?: Labels) => ({
  apiVersion: 'scheduler.kalypso.io/v1alpha1',
  kind,
  metadata: { name, labels },
  spec,
});

export const configMap = (name: string, data: Labels, labels: Labels = {}) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: {
    name,
    labels: name.startsWith('azure') ? labels : { 'platform-config': 'true', ...labels },
  },
  data,
});

export const template = (name: string, manifests: string[], contentType?: string) =>
  object('Template', name, { type: 'config', manifests, contentType });

export const clusterType = (name: string, labels?: Labels, templates: object = {}) =>
  object(
    'ClusterType',
    name,
    { reconciler: 'name', namespaceService: 'name', configType: 'config', ...templates },
    labels,
  );

export const policy = (
  name: string,
  targets: object = {},
  types: object = {},
  workspace?: string,
) =>
  object('SchedulingPolicy', name, {
    deploymentTargetSelector: { labelSelector: targets, workspace },
    clusterTypeSelector: { labelSelector: types },
  });

export const target = (name: string, environment: string, more: object = {}) => ({
  name,
  environment,
  manifests: { repo: 'https://github.com/acme/app' },
  ...more,
});

export const workload = (name: string, deploymentTargets: object[], labels?: Labels, more = {}) =>
  object('Workload', name, { deploymentTargets, ...more }, labels);

/** One target on one cluster type, whose configuration is written as YAML. */
export const plane = (environment: string, changes: Partial<Plane> = {}): Plane => ({
  environment,
  own: [clusterType('edge'), policy('all')],
  main: [
    template('name', ['name: {{ .Namespace }}\n']),
    template('config', ['{{ toYaml .ConfigData }}\n']),
  ],
  teams: { team: [workload('app', [target('web', environment)])] },
  ...changes,
});

/** The objects of each branch, with those that tie the branches together. */
export function branchesOf({ environment, own, main, teams }: Plane, gitops = 'acme/gitops') {
  const at = (branch: string) => ({ repo: REPO, branch, path: '.' });
  const registrations = Object.keys(teams).map((name) =>
    object('WorkloadRegistration', name, { workspace: name, workload: at(name) }),
  );
  return {
    main: [...registrations, ...main],
    [environment]: [
      object('BaseRepo', 'main', { ...at('main'), commit: PIN }),
      object('GitOpsRepo', environment, {
        ...at(environment),
        repo: `https://github.com/${gitops}`,
      }),
      ...own,
    ],
    ...teams,
  };
}

export function filesOf(given: Plane): Files {
  const { environment } = given;
  const controlPlane = { repo: REPO, branch: environment, path: '.' };
  const files: Files = {
    'main/.sourceignore': '.environments/\n',
    [`main/.environments/${environment}.yaml`]: stringify(
      object('Environment', environment, { controlPlane }),
    ),
  };
  for (const [branch, objects] of Object.entries(branchesOf(given))) {
    for (const one of objects as any[]) {
      const file = `${branch}/${one.kind.toLowerCase()}-${one.metadata.name}.yaml`;
      files[file] = stringify(one, { version: '1.1', lineWidth: 0, aliasDuplicateObjects: false });
    }
  }
  return files;
}

export function writeFiles(folder: string, files: Files): string {
  mkdirSync(folder, { recursive: true });
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}

export function readFiles(folder: string): Record<string, string> {
  const entries = readdirSync(folder, { recursive: true, withFileTypes: true });
  const paths = entries
    .filter((one) => one.isFile() && one.name !== '.kalypso-preview.json')
    .map((one) => join(one.parentPath, one.name));
  return Object.fromEntries(
    paths.sort().map((path) => [relative(folder, path), readFileSync(path, 'utf8')]),
  );
}
