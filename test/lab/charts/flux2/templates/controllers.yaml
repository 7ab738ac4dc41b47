{{- $controllers := dict
  "sourceController" "source-controller"
  "kustomizeController" "kustomize-controller"
  "helmController" "helm-controller"
  "notificationController" "notification-controller"
  "imageAutomationController" "image-automation-controller"
  "imageReflectionController" "image-reflector-controller" }}
{{- range $key, $name := $controllers }}
{{- if (index $.Values $key).create }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
  labels:
    app.kubernetes.io/component: {{ $name }}
    app.kubernetes.io/instance: {{ $.Release.Namespace }}
    app.kubernetes.io/part-of: flux
    app.kubernetes.io/version: {{ $.Chart.AppVersion }}
    control-plane: controller
spec:
  selector:
    matchLabels: { app: {{ $name }} }
  template:
    metadata:
      labels: { app: {{ $name }} }
    spec:
      containers:
        - name: manager
          image: lab.invalid/{{ $name }}
          args:
            {{- if and $.Values.multitenancy.enabled (eq $name "kustomize-controller") }}
            - --no-cross-namespace-refs=true
            - --default-service-account={{ $.Values.multitenancy.defaultServiceAccount }}
            {{- end }}
            {{- if and $.Values.notificationController.create (ne $name "notification-controller") }}
            - --events-addr=http://notification-controller.$(RUNTIME_NAMESPACE).svc.cluster.local.
            {{- end }}
            - --watch-all-namespaces=true
            {{- range dig "container" "additionalArgs" list (index $.Values $key) }}
            - {{ quote . }}
            {{- end }}
{{- end }}
{{- end }}
