# Has Argo CD on a workload cluster deploy one target. Use it with "reconciler: argocd" in a ClusterType.
apiVersion: scheduler.kalypso.io/v1alpha1
kind: Template
metadata:
  name: argocd
spec:
  type: reconciler
  manifests:
    - |
      {{- $repo := index .Manifests "repo" -}}
      {{- if not $repo }}{{ fail "the deployment target has no manifests.repo" }}{{ end -}}
      {{- /* The scheduler renders its output again, and a template can read its token. */ -}}
      {{- range $key, $value := .Manifests -}}
        {{- if contains (repeat 2 "{") $value }}{{ fail (printf "manifests.%s of the deployment target holds template text" $key) }}{{ end -}}
      {{- end -}}
      apiVersion: argoproj.io/v1alpha1
      kind: Application
      metadata:
        name: {{ quote .Namespace }}
        namespace: argocd
        finalizers:
          - resources-finalizer.argocd.argoproj.io
      spec:
        project: default
        source:
          repoURL: {{ quote $repo }}
          targetRevision: {{ index .Manifests "commit" | default (index .Manifests "branch") | default "main" | quote }}
          path: {{ index .Manifests "path" | default "." | quote }}
        destination:
          server: https://kubernetes.default.svc
          namespace: {{ quote .Namespace }}
        syncPolicy:
          automated:
            prune: true
            selfHeal: true
