# An empty context, which named-files.tf fills in. It is missing when Helm reads other files.
apiVersion: v1
kind: Config
contexts:
  - name: kalypso-bootstrap-kubeconfig-check
    context: {}
