# The namespace of one target on a workload cluster. Add quotas, roles and network policies as more manifests.
# It outlives the target, with its data. Only a platform service may run privileged pods in it.
apiVersion: scheduler.kalypso.io/v1alpha1
kind: Template
metadata:
  name: namespace
spec:
  type: namespace
  manifests:
    - |
      {{- if gt (len .Namespace) 63 }}{{ fail (printf "namespace %s is over 63 characters: shorten the workload, target or cluster type name" .Namespace) }}{{ end -}}
      {{- /* Only flux.yaml can set a boolean here. Configuration gives text, lists and maps. */ -}}
      {{- $isPlatformService := kindIs "bool" (index .ConfigData "kalypsoPlatformService") -}}
      {{- $_ := unset .ConfigData "kalypsoPlatformService" -}}
      apiVersion: v1
      kind: Namespace
      metadata:
        name: {{ quote .Namespace }}
        labels:
          kustomize.toolkit.fluxcd.io/prune: disabled
          kalypso-bootstrap/keep: "true"
          {{- if $isPlatformService }}
          kalypso-bootstrap/platform-service: "true"
          {{- else }}
          pod-security.kubernetes.io/enforce: baseline
          {{- end }}
          environment: {{ quote .Environment }}
          cluster-type: {{ quote .ClusterType }}
          workspace: {{ quote .Workspace }}
          workload: {{ quote .Workload }}
          deployment-target: {{ quote .DeploymentTargetName }}
