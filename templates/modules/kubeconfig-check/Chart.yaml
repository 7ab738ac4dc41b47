# A chart with no templates, for main.tf beside it.
apiVersion: v2
name: kubeconfig-check
version: 0.0.0
