# A Flux that is locked down applies only as a named service account.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ .Release.Name }}
automountServiceAccountToken: false
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ .Release.Name }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin }
subjects:
  - kind: ServiceAccount
    name: {{ .Release.Name }}
    namespace: {{ .Release.Namespace }}
{{- range .Values.environments }}
{{- $name := printf "kalypso-%s-%s" $.Values.member . }}
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata:
  name: {{ $name }}
spec:
  interval: 30s
  url: {{ quote $.Values.url }}
  ref:
    branch: {{ quote . }}
  secretRef:
    name: {{ $.Release.Name }}
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: {{ $name }}
spec:
  # Each run makes a request to GitHub's API. A new commit starts one at once.
  interval: 5m
  retryInterval: 30s
  timeout: {{ $.Values.timeoutSeconds }}s
  sourceRef:
    kind: GitRepository
    name: {{ $name }}
  path: {{ printf "./%s" $.Values.clusterType | quote }}
  serviceAccountName: {{ $.Release.Name }}
  prune: true
  # Ready then means that every target's own sync is Ready too.
  wait: true
  # Deleting this sync must not delete the workloads.
  deletionPolicy: Orphan
{{- end }}
