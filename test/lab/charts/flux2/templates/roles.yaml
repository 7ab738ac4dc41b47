{{- /* As in the published chart, whoever may edit a namespace may also make Flux's objects in it. */}}
{{- if .Values.rbac.createAggregation }}
{{- $verbs := dict
  "edit" (list "create" "update" "patch" "delete" "deletecollection")
  "view" (list "get" "list" "watch") }}
{{- range $role, $allowed := $verbs }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: flux-{{ $role }}
  labels:
    {{- range uniq (list "admin" "edit" $role) }}
    rbac.authorization.k8s.io/aggregate-to-{{ . }}: "true"
    {{- end }}
rules:
  - resources: ["*"]
    verbs: {{ toJson $allowed }}
    apiGroups:
      {{- range list "source" "kustomize" "helm" "notification" "image" }}
      - {{ . }}.toolkit.fluxcd.io
      {{- end }}
{{- end }}
{{- end }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: kustomize-controller
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: cluster-reconciler
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin }
subjects:
  - { kind: ServiceAccount, name: kustomize-controller, namespace: {{ .Release.Namespace }} }
