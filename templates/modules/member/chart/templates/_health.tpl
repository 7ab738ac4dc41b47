{{/* By its own rules, Flux calls each of these ready while it still runs an earlier commit. A kind that the cluster lacks is ignored. */}}
{{- define "healthCheckExprs" -}}
{{- range list
  "kustomize.toolkit.fluxcd.io/v1 Kustomization"
  "helm.toolkit.fluxcd.io/v2 HelmRelease"
  "source.toolkit.fluxcd.io/v1 GitRepository"
  "source.toolkit.fluxcd.io/v1 OCIRepository"
  "source.toolkit.fluxcd.io/v1 Bucket" -}}
- apiVersion: {{ splitList " " . | first }}
  kind: {{ splitList " " . | last }}
  # A suspended object stays Ready, and marks each new generation as seen.
  failed: >-
    spec.?suspend.orValue(false)
    || status.?conditions.orValue([]).exists(c, c.type == 'Stalled' && c.status == 'True')
  current: >-
    !has(metadata.deletionTimestamp)
    && status.?conditions.orValue([]).exists(c, c.type == 'Ready' && c.status == 'True')
    && !status.conditions.exists(c, c.type == 'Reconciling' && c.status == 'True')
    {{- if hasSuffix "HelmRelease" . }}
    {{- /* The controller may not yet have seen that its chart is being built anew. */}}
    && (!has(metadata.annotations) || !('kalypso-bootstrap/chart-commit' in metadata.annotations)
    || status.history[0].chartVersion.contains(metadata.annotations['kalypso-bootstrap/chart-commit']))
    {{- end }}
{{ end -}}
- apiVersion: apps/v1
  kind: StatefulSet
  # With the strategy OnDelete, Flux would not look at the pods.
  current: >-
    !has(metadata.deletionTimestamp) && has(status.observedGeneration)
    && status.replicas == spec.replicas && status.?readyReplicas.orValue(0) == spec.replicas
    && status.?updatedReplicas.orValue(0) >= spec.replicas - spec.updateStrategy.?rollingUpdate.?partition.orValue(0)
- apiVersion: argoproj.io/v1alpha1
  kind: Application
  # Its status names no generation, but the sources with which Argo CD compared the cluster.
  current: >-
    status.sync.status == 'Synced' && status.health.status == 'Healthy'
    && {{ include "argoSources" "spec" }}
    == {{ include "argoSources" "status.sync.comparedTo" }}
{{- end }}

{{- define "argoSources" -}}
(has({{ . }}.sources) ? {{ . }}.sources : [{{ . }}.source]).map(one, ['repoURL', 'path', 'chart', 'targetRevision'].map(key, key in one ? one[key] : ''))
{{- end }}
