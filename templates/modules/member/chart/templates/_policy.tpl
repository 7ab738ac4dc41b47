{{/* The binding and the head of an admission policy. It outlives the release, as targets' namespaces do. */}}
{{- define "policy" -}}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ . }}
  annotations: { helm.sh/resource-policy: keep }
spec:
  policyName: {{ . }}
  validationActions: [Deny]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ . }}
  annotations: { helm.sh/resource-policy: keep }
{{- end }}

{{- define "inTargets" -}}
namespaceSelector:
  matchExpressions:
    - { key: cluster-type, operator: Exists }
    - { key: deployment-target, operator: Exists }
{{- end }}
