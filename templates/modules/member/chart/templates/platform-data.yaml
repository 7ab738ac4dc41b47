{{- /* A platform service's own HelmRelease or Kustomization can put data outside its namespace. */}}
{{ include "policy" (printf "%s.platform-data" .Release.Name) }}
spec:
  failurePolicy: Fail
  matchConstraints:
    objectSelector:
      matchExpressions:
        - { key: kalypso-bootstrap/keep, operator: NotIn, values: ["false"] }
    resourceRules:
      - apiGroups: ["", apiextensions.k8s.io]
        apiVersions: [v1]
        resources: [namespaces, persistentvolumeclaims, persistentvolumes, customresourcedefinitions]
        operations: [DELETE]
  matchConditions:
    # Flux acts as an account of the target's namespace, whose name has the cluster type in it.
    - name: by-a-target
      expression: request.userInfo.username.matches('^system:serviceaccount:[a-z0-9]+-{{ .Values.clusterType | replace "." "[.]" }}-')
  validations:
    - expression: >-
        !['kustomize', 'helm'].exists(controller,
        oldObject.metadata.?labels[?controller + '.toolkit.fluxcd.io/namespace'].orValue('')
        == request.userInfo.username.split(':')[2])
      message: data outlives its workload. Delete this by hand, or label it kalypso-bootstrap/keep=false
