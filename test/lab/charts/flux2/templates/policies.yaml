{{- /* As in the published chart, every namespace reaches every port of notification-controller. */}}
{{- if .Values.policies.create }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: allow-webhooks
spec:
  podSelector: { matchLabels: { app: notification-controller } }
  ingress: [{ from: [{ namespaceSelector: {} }] }]
{{- end }}
{{- range .Values.extraObjects }}
---
{{ tpl (toYaml .) $ }}
{{- end }}
