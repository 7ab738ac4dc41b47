{{- /* Without decryption, Flux stores what SOPS has encrypted as the value itself, and is Ready. */}}
{{ include "policy" (printf "%s.secrets" .Release.Name) }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - { apiGroups: [""], apiVersions: [v1], resources: [secrets], operations: [CREATE, UPDATE] }
  matchConditions:
    - name: holds-ciphertext
      expression: >-
        has(object.data) && !has(object.metadata.deletionTimestamp)
        && object.data.exists(key, type(object.data[key]) == string && object.data[key].startsWith('{{ b64enc "ENC[AES256_GCM," }}'))
  variables:
    # A platform service's Secret may be in any namespace, and has the name of its sync.
    - name: owners
      expression: >-
        ['kustomize', 'helm'].map(one, object.metadata.?labels[?one + '.toolkit.fluxcd.io/name'].orValue('')) + [request.namespace]
  validations:
    - expression: >-
        !variables.owners.exists(name, name.matches('^({{ join "|" .Values.environments }})-{{ .Values.clusterType | replace "." "[.]" }}-'))
      reason: Forbidden
      message: "a value is still encrypted by SOPS. Give the deployment target decryption: sops, or release the workload again"
