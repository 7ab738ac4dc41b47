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
      {{- $pinned := index .Manifests "commit" -}}
      {{- /* A rollback leaves a hold in holds/ of the environment's branch: the revision to run in place of this one. */ -}}
      {{- $hold := index .ConfigData (list "kalypsoHold" $pinned (index .Manifests "attempt") | compact | join "-") | default "" -}}
      {{- range $key, $_ := .ConfigData }}{{ if hasPrefix "kalypsoHold-" $key }}{{ $_ := unset $.ConfigData $key }}{{ end }}{{ end -}}
      {{- if eq (index .Manifests "decryption") "sops" }}{{ fail "Argo CD cannot decrypt: remove manifests.decryption of the deployment target, or use the Template flux" }}{{ end -}}
      {{- /* Flux names the sync that applied the target, so a team's registered Workload cannot claim the label. */ -}}
      {{- $isReviewed := list .Environment (print .Environment "-main") | has (index .Labels "kustomize.toolkit.fluxcd.io/name") -}}
      {{- $isPlatformService := and $isReviewed (eq (index .Labels "kalypso-bootstrap/platform-service") "true") -}}
      {{- /* For namespace.yaml, which is rendered next and removes the key. */ -}}
      {{- if $isPlatformService }}{{ $_ := set .ConfigData "kalypsoPlatformService" true }}{{ end -}}
      apiVersion: argoproj.io/v1alpha1
      kind: Application
      metadata:
        name: {{ quote .Namespace }}
        namespace: argocd
        {{- if $hold }}
        annotations: { kalypso-bootstrap/held-from: {{ quote $pinned }} }
        {{- end }}
        finalizers:
          - resources-finalizer.argocd.argoproj.io
      spec:
        project: default
        source:
          repoURL: {{ quote $repo }}
          targetRevision: {{ splitList ":" $hold | last | default $pinned | default (index .Manifests "branch") | default "main" | quote }}
          path: {{ index .Manifests "path" | default "." | quote }}
          {{- if eq (index .Manifests "type") "helm" }}
          helm:
            releaseName: {{ trunc 53 .Workload | trimAll "-." | quote }}
            {{- with index .Manifests "values" | splitList "," | compact }}
            valueFiles:
              {{- range . }}
              - {{ print "/" (trim .) | clean | quote }}
              {{- end }}
            {{- end }}
          {{- end }}
        destination:
          server: https://kubernetes.default.svc
          namespace: {{ quote .Namespace }}
        syncPolicy:
          automated:
            prune: true
            selfHeal: true
          {{- if $isPlatformService }}
          syncOptions: [FailOnSharedResource=true] # Two copies would overwrite each other.
          {{- end }}
