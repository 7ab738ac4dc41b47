/** What the tests of charts, encrypted Secrets and platform services share. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { dict, parseTemplate, render, stringMap, struct } from '../lib/go-template/index.js';
import { PROJECT } from './lab/tools.js';

export const PLATFORM_LABELS = { 'kalypso-bootstrap/platform-service': 'true' };
export const CIPHERTEXT = 'ENC[AES256_GCM,data:AAAA,iv:AAAA,tag:AAAA,type:str]';
export const ENCRYPTED_SECRET = JSON.stringify({
  apiVersion: 'v1',
  kind: 'Secret',
  metadata: { name: 'database' },
  stringData: { password: CIPHERTEXT },
  sops: { mac: CIPHERTEXT },
});

export interface Target {
  environment?: string;
  workspace?: string;
  labels?: Record<string, string>;
  manifests?: Record<string, string>;
  config?: Record<string, string>;
  reconciler?: string;
}

/** The files that the scheduler would write for the target `web` of a workload on main. */
export function folderOf(workload: string, target: Target = {}): Record<string, string> {
  const { environment = 'dev', workspace = 'team', config = {}, reconciler = 'flux' } = target;
  const labels = { 'kustomize.toolkit.fluxcd.io/name': `${environment}-main`, ...target.labels };
  const manifests = { repo: 'https://github.com/lab-org/shop', ...target.manifests };
  const data = struct('scheduler.dataType', {
    Namespace: `${environment}-small-${workload}-web`,
    Environment: environment,
    ClusterType: 'small',
    Workspace: workspace,
    Workload: workload,
    DeploymentTargetName: `${workload}-web`,
    Labels: stringMap(Object.entries(labels)),
    ConfigData: dict(Object.entries(config)),
    Manifests: stringMap(Object.entries(manifests)),
  });
  const rendered = (template: string): string => {
    const file = join(PROJECT, `templates/control-plane/main/templates/${template}.yaml`);
    return parse(readFileSync(file, 'utf8'))
      .spec.manifests.map((text: string) => render(parseTemplate(text), data))
      .filter(Boolean)
      .join('---\n');
  };
  const folder = `small/${workload}-web`;
  return {
    [`${folder}/reconciler.yaml`]: rendered(reconciler),
    [`${folder}/namespace.yaml`]: rendered('namespace'),
    [`${folder}/platform-config.yaml`]: rendered('config'),
  };
}
