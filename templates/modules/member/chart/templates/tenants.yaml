{{- /* A namespace's administrator may create Flux's objects, which Flux would act on with its own rights. */}}
{{ include "policy" .Release.Name }}
spec:
  failurePolicy: Fail
  matchConstraints:
    {{- include "inTargets" . | nindent 4 }}
    resourceRules:
      - apiGroups:
          {{- range list "source" "kustomize" "helm" "notification" "image" }}
          - {{ . }}.toolkit.fluxcd.io
          {{- end }}
        apiVersions: ["*"]
        resources: ["*"]
        operations: [CREATE, UPDATE]
  matchConditions:
    # Flux must still be able to finalize an object from before this policy.
    - name: spec-changes
      expression: has(object.spec) && (oldObject == null || !has(oldObject.spec) || object.spec != oldObject.spec)
  variables:
    - name: applies
      expression: object.kind in ['Kustomization', 'HelmRelease']
    - name: isPlatformService
      expression: "'kalypso-bootstrap/platform-service' in namespaceObject.metadata.labels"
    - name: references
      expression: >-
        ['sourceRef', 'chartRef', 'imageRepositoryRef'].filter(key, key in object.spec).map(key, object.spec[key])
        + (object.kind == 'HelmRelease' && has(object.spec.chart) ? [object.spec.chart.spec.sourceRef] : [])
        + (object.kind == 'Alert' ? object.spec.eventSources : [])
        + (object.kind == 'Receiver' ? object.spec.resources : [])
  validations:
    - expression: "!variables.applies || object.spec.?serviceAccountName.orValue('') != ''"
      message: in a deployment target's namespace, spec.serviceAccountName must name an account of that namespace
    - expression: >-
        variables.isPlatformService
        || variables.references.all(one, one.?namespace.orValue('') in ['', request.namespace])
      message: in a tenant's namespace, a Flux object cannot refer to another namespace
    # With it, the controller signs in as itself to any address that the ConfigMap gives.
    - expression: >-
        variables.isPlatformService || !variables.applies
        || !object.spec.?kubeConfig.?configMapRef.hasValue()
      message: in a tenant's namespace, spec.kubeConfig.configMapRef is not allowed
