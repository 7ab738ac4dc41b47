{{- /* No label protects a claim that a Helm release made, or one that a pruned object owns. */}}
{{ include "policy" (printf "%s.claims" .Release.Name) }}
spec:
  failurePolicy: Fail
  matchConstraints:
    objectSelector:
      matchExpressions:
        - { key: kalypso-bootstrap/keep, operator: NotIn, values: ["false"] }
    resourceRules:
      - apiGroups: [""]
        apiVersions: [v1]
        resources: [persistentvolumeclaims]
        operations: [DELETE]
  variables:
    - name: user
      expression: request.userInfo.username
    - name: isByFlux
      expression: variables.user.startsWith('system:serviceaccount:{{ .Release.Namespace }}:')
    # helm-controller acts as an account of the release's own namespace.
    - name: isByHelm
      expression: >-
        variables.user.startsWith('system:serviceaccount:' + request.namespace + ':')
        && 'helm.toolkit.fluxcd.io/name' in oldObject.metadata.?labels.orValue({})
    # A pod's or a Job's own claim is scratch space.
    - name: isWithOwner
      expression: >-
        variables.user == 'system:serviceaccount:kube-system:generic-garbage-collector'
        && !oldObject.metadata.?ownerReferences.orValue([]).exists(owner, owner.kind in ['Pod', 'Job'])
  validations:
    - expression: "!variables.isByFlux && !variables.isByHelm && !variables.isWithOwner"
      message: a volume claim outlives its workload. Delete it by hand, or label it kalypso-bootstrap/keep=false
