{{- $manager := .Values.controllerManager.manager }}
{{- $name := ternary .Release.Name (printf "%s-%s" .Release.Name .Chart.Name) (contains .Chart.Name .Release.Name) }}
{{- $labels := dict
  "control-plane" "controller-manager"
  "app.kubernetes.io/name" .Chart.Name
  "app.kubernetes.io/instance" .Release.Name | toJson }}
apiVersion: v1
kind: Secret
metadata: { name: gh-repo-secret }
data:
  token: {{ .Values.ghRepoToken | default "token" | b64enc }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}-controller-manager
  labels: {{ $labels }}
spec:
  replicas: {{ .Values.controllerManager.replicas }}
  selector:
    matchLabels: {{ $labels }}
  template:
    metadata:
      labels: {{ $labels }}
    spec:
      containers:
        - name: manager
          image: {{ $manager.image.repository }}:{{ $manager.image.tag }}
          resources: {{ toJson $manager.resources }}
          env:
            - name: GITHUB_AUTH_TOKEN
              valueFrom:
                secretKeyRef: { name: gh-repo-secret, key: token }
