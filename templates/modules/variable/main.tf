# An Actions variable of a repository, unless it has one of that name already.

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

variable "values" {
  description = "At most one entry: the variable's value by its name."
  type        = map(string)
}

variable "after" {
  description = "Anything that must be applied first."
  type        = any
  default     = null
}

module "ownership" {
  source     = "../ownership"
  repository = var.repository
  # GitHub stores names in upper case, and anything else would be a perpetual diff.
  endpoints = { for name in keys(var.values) : upper(name) => "${var.repository.api}/actions/variables/${upper(name)}" }
  record    = { after = var.after }
}

resource "github_actions_variable" "this" {
  for_each      = module.ownership.ours
  repository    = var.repository.name
  variable_name = each.key
  value         = one(values(var.values))
}

output "is_missing" {
  description = "Whether the variable is wanted and does not exist yet."
  value       = length(module.ownership.present) < length(var.values)
}

output "done" {
  description = "For `after`."
  value       = null
  depends_on  = [github_actions_variable.this, var.after]
}
