# The merged configuration of one target, as ConfigMap platform-config in its namespace.
# The scheduler parses lists and maps to merge them, and a ConfigMap holds only strings. The loop
# turns them back into YAML text, which the built-in stringify does for lists but not for maps.
# When you edit this template, add one to $restarts in flux.yaml, so that the pods try the result.
apiVersion: scheduler.kalypso.io/v1alpha1
kind: Template
metadata:
  name: config
spec:
  type: config
  manifests:
    - |
      {{- $data := dict -}}
      {{- range $key, $value := .ConfigData -}}
        {{- $_ := set $data $key (ternary $value (toYaml $value) (kindIs "string" $value)) -}}
      {{- end -}}
      apiVersion: v1
      kind: ConfigMap
      metadata:
        name: platform-config
        namespace: {{ quote .Namespace }}
      data:
      {{ toYaml $data | indent 2 }}
