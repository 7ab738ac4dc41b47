{{/* The head and the binding of an admission policy for targets' namespaces. It outlives the release, as they do. */}}
{{- define "policy" -}}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ . }}
  annotations: { helm.sh/resource-policy: keep }
spec:
  policyName: {{ . }}
  validationActions: [Deny]
  matchResources:
    namespaceSelector:
      matchExpressions:
        - { key: cluster-type, operator: Exists }
        - { key: deployment-target, operator: Exists }
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ . }}
  annotations: { helm.sh/resource-policy: keep }
{{- end }}
