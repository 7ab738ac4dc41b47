{{- /* A namespace's administrator may create Flux's objects, which Flux would apply with its own rights. */}}
{{- if .Capabilities.APIVersions.Has "admissionregistration.k8s.io/v1/ValidatingAdmissionPolicy" }}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ .Release.Name }}
spec:
  failurePolicy: Fail
  matchConstraints:
    namespaceSelector:
      matchLabels:
        cluster-type: {{ quote .Values.clusterType }}
      matchExpressions:
        - { key: deployment-target, operator: Exists }
    resourceRules:
      - apiGroups: [kustomize.toolkit.fluxcd.io, helm.toolkit.fluxcd.io]
        apiVersions: ["*"]
        resources: [kustomizations, helmreleases]
        operations: [CREATE, UPDATE]
  validations:
    # Flux must still be able to finalize an object from before this policy.
    - expression: >-
        (has(object.spec.serviceAccountName) && object.spec.serviceAccountName != '')
        || (oldObject != null && object.spec == oldObject.spec)
      message: in a deployment target's namespace, spec.serviceAccountName must name an account of that namespace
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ .Release.Name }}
spec:
  policyName: {{ .Release.Name }}
  validationActions: [Deny]
{{- end }}
