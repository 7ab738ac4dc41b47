# Tells the workflows where an environment promotes to: by a variable of its GitHub environment if it
# has one, else of the control plane. A link is written only if we made one of the two environments.

terraform {
  required_version = ">= 1.7"
  required_providers {
    github = { source = "integrations/github", version = ">= 5.45" }
  }
}

variable "repository" {
  description = "The output `repository` of the module inventory."
  type        = any
}

variable "from" {
  description = "The environment that the link leads from, whether it and its GitHub environment are ours, and what to apply first."
  type        = object({ name = string, is_ours = optional(bool, false), owns_github_environment = optional(bool, false), after = any })
}

variable "to" {
  description = "The output link_target of the environment that it leads to, or null for no link."
  type        = object({ name = string, is_ours = bool, github_environments = bool })
}

locals {
  is_ours        = var.to == null ? false : var.from.is_ours || var.to.is_ours
  may_use_github = local.is_ours ? var.to.github_environments : false
  uses_github    = local.may_use_github && (var.from.owns_github_environment || length(module.github_environment.present) > 0)
}

module "github_environment" {
  source    = "../ownership"
  endpoints = local.may_use_github && !var.from.owns_github_environment ? { from = "${var.repository.api}/environments/${var.from.name}" } : {}
  record    = { enabled = false }
}

module "ownership" {
  source     = "../ownership"
  repository = var.repository
  endpoints  = local.uses_github ? { NEXT_ENVIRONMENT = "${var.repository.api}/environments/${var.from.name}/variables/NEXT_ENVIRONMENT" } : {}
}

resource "github_actions_environment_variable" "this" {
  for_each      = module.ownership.ours
  repository    = var.repository.name
  environment   = var.from.name
  variable_name = each.key
  value         = var.to.name
}

module "fallback" {
  source     = "../variable"
  repository = var.repository
  values     = local.is_ours && !local.uses_github ? { "NEXT_ENVIRONMENT_${var.from.name}" = var.to.name } : {}
}

output "done" {
  description = "For `after`."
  value       = null
  depends_on  = [github_actions_environment_variable.this, module.fallback.done]
}
