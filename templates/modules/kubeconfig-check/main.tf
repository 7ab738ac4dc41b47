# Given a kubeconfig that is missing, the Kubernetes provider silently calls localhost. The Helm
# provider reports it, so it tries first, by rendering the empty chart in this folder.

terraform {
  required_version = ">= 1.7"
  required_providers {
    helm = { source = "hashicorp/helm", version = ">= 3.1" }
  }
}

variable "context" {
  description = "The kubeconfig context of the cluster."
  type        = string
}

data "helm_template" "this" { # Name a kubeconfig that reaches the cluster in KUBE_CONFIG_PATH or the variable kubeconfig_paths.
  name     = "kubeconfig-check"
  chart    = path.module
  validate = true
}

output "context" {
  description = "The same context, once the cluster has answered."
  value       = var.context
  depends_on  = [data.helm_template.this, data.helm_template.named_files]
}
