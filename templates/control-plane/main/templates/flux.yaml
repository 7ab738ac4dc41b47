# Has Flux on a member cluster deploy one target, as a service account that administers the
# target's namespace and nothing else. gh-repo-secret is named for github.com only, so that the
# token is never offered to another host.
#
# Flux never deletes what has "prune: disabled". The account and its binding have it because Flux
# needs them to stop a retired workload, and skips that if they go at the same time.
apiVersion: scheduler.kalypso.io/v1alpha1
kind: Template
metadata:
  name: flux
spec:
  type: reconciler
  manifests:
    - |
      apiVersion: v1
      kind: ServiceAccount
      metadata:
        name: {{ quote .Namespace }}
        namespace: flux-system
        labels: { kustomize.toolkit.fluxcd.io/prune: disabled, kalypso-bootstrap/keep: "true" }
      automountServiceAccountToken: false
    # To let a platform service change the whole cluster, add its workspace: list "platform".
    - |
      {{- $administrators := list -}}
      {{- $isAdministrator := has .Workspace $administrators -}}
      {{- /* For the sync below and for namespace.yaml, which is rendered next and removes the key. */ -}}
      {{- $_ := unset .ConfigData "kalypsoPlatformService" -}}
      {{- if $isAdministrator }}{{ $_ := set .ConfigData "kalypsoPlatformService" true }}{{ end -}}
      apiVersion: rbac.authorization.k8s.io/v1
      kind: RoleBinding
      metadata:
        name: {{ printf "flux-%s" .Namespace | quote }}
        namespace: {{ quote .Namespace }}
        labels: { kustomize.toolkit.fluxcd.io/prune: disabled, kalypso-bootstrap/keep: "true" }
      roleRef:
        apiGroup: rbac.authorization.k8s.io
        kind: ClusterRole
        name: admin
      subjects:
        - kind: ServiceAccount
          name: {{ quote .Namespace }}
          namespace: flux-system
    # The source's name changes with its repository, branch and commit. That changes the sync below too,
    # which therefore cannot count as healthy for what it applied earlier.
    - |
      {{- $repo := index .Manifests "repo" -}}
      {{- $branch := index .Manifests "branch" | default "main" -}}
      {{- $pinned := index .Manifests "commit" -}}
      {{- /* A rollback leaves a hold in holds/ of the environment's branch: the revision to run in place of this one. */ -}}
      {{- $hold := index .ConfigData (list "kalypsoHold" $pinned (index .Manifests "attempt") | compact | join "-") | default "" -}}
      {{- range $key, $_ := .ConfigData }}{{ if hasPrefix "kalypsoHold-" $key }}{{ $_ := unset $.ConfigData $key }}{{ end }}{{ end -}}
      {{- $commit := splitList ":" $hold | last | default $pinned -}}
      {{- $revision := $hold | default (index .Manifests "revision") -}}
      {{- $isTagged := hasSuffix (print "@sha1:" $commit) $revision -}}
      {{- $source := printf "%s-%.8s" .Namespace (list $repo $branch $commit | compact | join " " | sha256sum) -}}
      {{- /* For the sync below, which removes the key. */ -}}
      {{- $_ := set .ConfigData "kalypsoSource" $source -}}
      {{- if not $repo }}{{ fail "the deployment target has no manifests.repo" }}{{ end -}}
      {{- /* The scheduler renders its output again, and a template can read its token. */ -}}
      {{- range $key, $value := .Manifests -}}
        {{- if contains (repeat 2 "{") $value }}{{ fail (printf "manifests.%s of the deployment target holds template text" $key) }}{{ end -}}
      {{- end -}}
      apiVersion: source.toolkit.fluxcd.io/v1
      kind: GitRepository
      metadata:
        name: {{ quote $source }}
        namespace: flux-system
        {{- if hasPrefix "https://github.com/" $repo }}
        labels: { kalypso-bootstrap/token: member }
        {{- end }}
        {{- if or $isTagged $hold }}
        annotations:
          {{- if $isTagged }}
          kalypso-bootstrap/revision: {{ quote $revision }}
          {{- end }}
          {{- if $hold }}
          kalypso-bootstrap/held-from: {{ quote $pinned }}
          {{- end }}
        {{- end }}
      spec:
        {{- if $commit }}
        interval: 1h # To find a commit, Flux clones the branch's whole history.
        timeout: 3m
        {{- else }}
        interval: 1m
        {{- end }}
        url: {{ quote $repo }}
        ref:
          branch: {{ quote $branch }}
          {{- if $commit }}
          commit: {{ quote $commit }}
          {{- end }}
        {{- if hasPrefix "https://github.com/" $repo }}
        secretRef:
          name: gh-repo-secret # Because of the label above, a member puts its own Secret here.
        {{- end }}
    - |
      {{- $source := .ConfigData.kalypsoSource -}}
      {{- $_ := unset .ConfigData "kalypsoSource" -}}
      {{- $config := omit .ConfigData "kalypsoPlatformService" -}}
      {{- /* Add one to restart every target's pods. An edit of config.yaml is promoted only with that. */ -}}
      {{- $restarts := 0 -}}
      {{- $text := toYaml $config -}}
      {{- if $restarts }}{{ $text = print $text $restarts }}{{ end -}}
      {{- /* A value may be a template, which is rendered later. */ -}}
      {{- if contains ".Labels" $text }}{{ $text = print $text (toYaml .Labels) }}{{ end -}}
      {{- if contains ".Manifests" $text }}{{ $text = print $text (toYaml .Manifests) }}{{ end -}}
      {{- if contains ".Workspace" $text }}{{ $text = print $text .Workspace }}{{ end -}}
      apiVersion: kustomize.toolkit.fluxcd.io/v1
      kind: Kustomization
      metadata:
        name: {{ quote .Namespace }}
        namespace: flux-system
        labels: { kalypso-bootstrap/health-checks: member } # A member then sets healthCheckExprs. Remove it to write your own.
      spec:
        interval: 5m
        retryInterval: 1m
        timeout: 3m
        sourceRef:
          kind: GitRepository
          name: {{ quote $source }}
        path: {{ index .Manifests "path" | default "." | quote }}
        targetNamespace: {{ quote .Namespace }}
        serviceAccountName: {{ hasKey .ConfigData "kalypsoPlatformService" | ternary "kustomize-controller" .Namespace | quote }}
        prune: true
        wait: true
        patches:
          # Data outlives the workload. Deleting a CRD would delete every object of its kind.
          - target:
              kind: PersistentVolumeClaim|PersistentVolume|CustomResourceDefinition
              labelSelector: "!kustomize.toolkit.fluxcd.io/prune,!kalypso-bootstrap/keep"
            patch: |
              kind: any
              metadata:
                name: any
                labels: { kustomize.toolkit.fluxcd.io/prune: disabled, kalypso-bootstrap/keep: "true" }
          # Flux renames a Namespace to the target's own, which belongs to namespace.yaml.
          - target:
              kind: Namespace
            patch: |
              kind: any
              metadata:
                name: any
                annotations: { kustomize.toolkit.fluxcd.io/ssa: Ignore }
          # A Job cannot be edited, so a changed one is replaced, and runs again.
          - target:
              group: batch
              kind: Job
              annotationSelector: "!kustomize.toolkit.fluxcd.io/force"
            patch: |
              kind: any
              metadata:
                name: any
                annotations: { kustomize.toolkit.fluxcd.io/force: enabled }
          {{- if or $config $restarts }}
          # A changed ConfigMap restarts no pod by itself, so nothing would show that it breaks them.
          - target:
              group: apps
              kind: Deployment|StatefulSet|DaemonSet
              labelSelector: kalypso-bootstrap/restart!=false
            patch: |
              kind: any
              metadata:
                name: any
              spec:
                template:
                  metadata:
                    annotations: { kalypso-bootstrap/config: sha256-{{ sha256sum $text | trunc 16 }} }
          {{- end }}
