import { predicate } from './cel.js';
import { KUSTOMIZATIONS, pathIn, type KubeObject, type KubernetesApi } from './client.js';
import { conditionOf } from './status.js';

const sourceId = ({ metadata, spec: { sourceRef } }: KubeObject) =>
  [sourceRef.kind, sourceRef.namespace ?? metadata.namespace, sourceRef.name].join('/');

/** Why `dependsOn` keeps a Kustomization from applying `revision`, if it does. */
export async function unmetDependency(
  api: KubernetesApi,
  self: KubeObject,
  revision: string,
): Promise<string | undefined> {
  const { dependsOn = [] } = self.spec;
  for (const { name, namespace = self.metadata.namespace, readyExpr } of dependsOn) {
    const subject = `dependency '${namespace}/${name}'`;
    const dep = await api.get(pathIn(KUSTOMIZATIONS, { namespace, name }));
    if (!dep)
      return `${subject} not found: kustomizations.kustomize.toolkit.fluxcd.io "${name}" not found`;
    // An expression takes the place of every other check.
    if (readyExpr) {
      try {
        if (predicate(readyExpr)({ self, dep })) continue;
        return `${subject} is not ready according to readyExpr eval`;
      } catch (error) {
        return (error as Error).message;
      }
    }
    const isCurrent = dep.status?.observedGeneration === dep.metadata.generation;
    if (!isCurrent || conditionOf(dep, 'Ready')?.status !== 'True')
      return `${subject} is not ready`;
    if (sourceId(dep) === sourceId(self) && dep.status.lastAppliedRevision !== revision)
      return `${subject} revision is not up to date`;
  }
  return undefined;
}
