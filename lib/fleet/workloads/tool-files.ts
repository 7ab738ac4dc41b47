/** YAML that looks like a Kubernetes object, but configures a developer's tool. No cluster serves it. */
import type { Manifest } from '../../scheduler/model/read/manifest.js';
import type { Sync } from '../../scheduler/model/read/sync.js';

const TOOL_GROUPS = [
  ...['backstage.io', 'chainsaw.kyverno.io', 'ctlptl.dev', 'deploy.cloud.google.com', 'eksctl.io'],
  ...['garden.io', 'k0sctl.k0sproject.io', 'k3d.io', 'kind.sigs.k8s.io', 'kind.x-k8s.io'],
  ...['kpt.dev', 'krew.googlecontainertools.github.com', 'kubeadm.k8s.io', 'kuttl.dev'],
  ...['scaffolder.backstage.io', 'score.dev', 'skaffold'],
];

export function isToolApi(apiVersion: string): boolean {
  const [group = ''] = apiVersion.split('/');
  // The configuration files of Kubernetes' own programs, such as the kubelet's and Kustomize's.
  return TOOL_GROUPS.includes(group) || group.endsWith('.config.k8s.io');
}

/** The first such object that Flux would apply. The member would then refuse the whole sync. */
export function toolObjectIn({ manifests }: Sync): Manifest | undefined {
  return manifests.find(({ id }) => id.includes('/') && isToolApi(id));
}
