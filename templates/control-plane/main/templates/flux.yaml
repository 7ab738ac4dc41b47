# Has Flux on a member cluster deploy one target, as a service account that administers the
# target's namespace and nothing else. gh-repo-secret is named for github.com only, so that the
# token is never offered to another host.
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
      automountServiceAccountToken: false
    # To let a platform service change the whole cluster, add its workspace: list "platform".
    - |
      {{- $administrators := list -}}
      {{- $isAdministrator := has .Workspace $administrators -}}
      apiVersion: rbac.authorization.k8s.io/v1
      kind: {{ ternary "ClusterRoleBinding" "RoleBinding" $isAdministrator }}
      metadata:
        name: {{ printf "flux-%s" .Namespace | quote }}
        {{- if not $isAdministrator }}
        namespace: {{ quote .Namespace }}
        {{- end }}
      roleRef:
        apiGroup: rbac.authorization.k8s.io
        kind: ClusterRole
        name: {{ ternary "cluster-admin" "admin" $isAdministrator }}
      subjects:
        - kind: ServiceAccount
          name: {{ quote .Namespace }}
          namespace: flux-system
    # The source's name changes with its repository and branch. That changes the sync below too,
    # which therefore cannot count as healthy for what it applied earlier.
    - |
      {{- $repo := index .Manifests "repo" -}}
      {{- $branch := index .Manifests "branch" | default "main" -}}
      {{- if not $repo }}{{ fail "the deployment target has no manifests.repo" }}{{ end -}}
      apiVersion: source.toolkit.fluxcd.io/v1
      kind: GitRepository
      metadata:
        name: {{ printf "%s-%.8s" .Namespace (list $repo $branch | join " " | sha256sum) | quote }}
        namespace: flux-system
      spec:
        interval: 1m
        url: {{ quote $repo }}
        ref:
          branch: {{ quote $branch }}
        {{- if hasPrefix "https://github.com/" $repo }}
        secretRef:
          name: gh-repo-secret
        {{- end }}
    - |
      {{- $repo := index .Manifests "repo" -}}
      {{- $branch := index .Manifests "branch" | default "main" -}}
      apiVersion: kustomize.toolkit.fluxcd.io/v1
      kind: Kustomization
      metadata:
        name: {{ quote .Namespace }}
        namespace: flux-system
      spec:
        interval: 5m
        retryInterval: 1m
        timeout: 3m
        sourceRef:
          kind: GitRepository
          name: {{ printf "%s-%.8s" .Namespace (list $repo $branch | join " " | sha256sum) | quote }}
        path: {{ index .Manifests "path" | default "." | quote }}
        targetNamespace: {{ quote .Namespace }}
        serviceAccountName: {{ quote .Namespace }}
        prune: true
        wait: true
