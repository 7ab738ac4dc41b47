{{- /* Flux neither updates an object with such a mark nor checks its health, so its sync would be Ready on a commit that never ran. */}}
{{ include "policy" (printf "%s.skipping" .Release.Name) }}
{{- $environments := join "|" .Values.environments }}
spec:
  failurePolicy: Fail
  matchConstraints:
    objectSelector:
      matchExpressions:
        - { key: kustomize.toolkit.fluxcd.io/name, operator: Exists }
    resourceRules:
      - { apiGroups: ["*"], apiVersions: ["*"], resources: ["*"], operations: [UPDATE] }
  variables:
    - name: syncNamespace
      expression: oldObject.metadata.?labels[?'kustomize.toolkit.fluxcd.io/namespace'].orValue('')
    # The name of a root sync or of a target. A workload's own sync is in the target's namespace.
    - name: owner
      expression: >-
        variables.syncNamespace == '{{ .Release.Namespace }}'
        ? oldObject.metadata.?labels[?'kustomize.toolkit.fluxcd.io/name'].orValue('') : variables.syncNamespace
    - name: isOfMember
      expression: >-
        variables.owner.matches('^(kalypso-{{ .Values.member }}-({{ $environments }})$|({{ $environments }})-{{ .Values.clusterType | replace "." "[.]" }}-)')
    {{- range $name, $object := dict "isSkipped" "object" "wasSkipped" "oldObject" }}
    - name: {{ $name }}
      expression: >-
        [{{ $object }}.metadata.?labels.orValue({}), {{ $object }}.metadata.?annotations.orValue({})].exists(marks,
        marks[?'kustomize.toolkit.fluxcd.io/reconcile'].orValue('').lowerAscii() == 'disabled'
        || marks[?'kustomize.toolkit.fluxcd.io/ssa'].orValue('').lowerAscii() == 'ignore')
    {{- end }}
  validations:
    - expression: "!variables.isOfMember || !variables.isSkipped || variables.wasSkipped"
      message: Flux would skip this object, and report commits as healthy that it never ran. Suspend its Kustomization instead
