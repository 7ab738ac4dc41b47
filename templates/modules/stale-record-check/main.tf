# A run that fails between an ownership record and its resource leaves the record alone in state. If
# someone then makes a secret, label or GitHub environment of that name, a create would overwrite it.
# Terraform cannot ask whether a resource is in state. But the id of one that is not is unknown
# while planning, and an unknown `count` fails the plan. Otherwise the count is always 0.

terraform {
  required_version = ">= 1.7"
}

variable "repository" {
  description = "The output `repository` of the module inventory."
  type        = any
}

variable "ids" {
  description = "For each resource that exists on GitHub, ids of which one is known if it is in state."
  type        = list(list(string))
}

locals {
  # The runner replaces stale records itself.
  not_in_state = [for ids in(var.repository.runner.is_running ? [] : var.ids) : ids if !anytrue([for id in ids : id != ""])]
}

resource "terraform_data" "this" {
  count = length(local.not_in_state) # This would overwrite what someone made after a failed run. Do not use -target: see "After a failed run" in README.md.
}
