# Helm prefers KUBE_CONFIG_PATHS to the files that it is given, and the Kubernetes provider does not, so
# the two could reach different clusters. Terraform cannot read that variable. So Helm is given one
# more file, and must reach the cluster through a context that only this file has.

variable "paths" {
  description = "The kubeconfig files that the providers are given, or null."
  type        = list(string)
}

locals {
  paths    = coalesce(var.paths, [])
  contexts = [for entry in flatten([for path in local.paths : try([for one in yamldecode(file(path)).contexts : one], [])]) : entry.context if try(entry.name == var.context, false)]
}

provider "helm" {
  alias = "named_files"
  kubernetes = {
    config_paths             = concat(local.paths, ["${path.module}/kubeconfig.yaml"])
    config_context           = "kalypso-bootstrap-kubeconfig-check"
    config_context_cluster   = try(local.contexts[0].cluster, null)
    config_context_auth_info = try(local.contexts[0].user, null)
  }
}

data "helm_template" "named_files" { # Unset KUBE_CONFIG_PATHS, or set the variable kubeconfig_paths to [] to use it.
  provider   = helm.named_files
  count      = min(length(local.paths), 1)
  name       = "kubeconfig-check"
  chart      = path.module
  validate   = true
  depends_on = [data.helm_template.this]
}
