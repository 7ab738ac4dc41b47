# The GitHub provider adopts or overwrites a resource that exists already. So this module asks GitHub
# first, and records the first answer in state. Callers create only what was absent then.

terraform {
  required_version = ">= 1.7"
  required_providers {
    github = { source = "integrations/github", version = ">= 5.45" }
  }
}

variable "endpoints" {
  description = "The REST endpoint of each resource, by its key."
  type        = map(string)
}

variable "repository" {
  description = "What the module inventory knows to exist, and what the runner has proven ours."
  type        = object({ listed = string, imported = list(string) })
  default     = { listed = "", imported = [] }
}

variable "record" {
  description = "`enabled = false` only probes. `claimed` keys are ours even if they exist. `after` is applied first."
  type = object({
    enabled = optional(bool, true)
    # With false, a resource that the team deletes loses its record, and so does not return.
    may_create = optional(bool, true)
    claimed    = optional(set(string), [])
    after      = optional(any)
    # Whatever else the caller decides once, along with the first answer.
    decided = optional(map(string), {})
  })
  default = {}
}

# `depends_on` or a condition here, or `depends_on` on a module call above, would put this off until apply.
data "github_rest_api" "probe" {
  for_each = { for key, endpoint in var.endpoints : key => endpoint if !strcontains(var.repository.listed, "\n${endpoint}\n") }
  endpoint = each.value
}

locals {
  # Provider 5.x hides failures. Any other status fails this lookup, because unknown is not absent.
  absent = [for key, answer in data.github_rest_api.probe : key if { 200 = false, 404 = true }[answer.code]]
}

resource "terraform_data" "record" {
  for_each = { for key, endpoint in var.endpoints : key => endpoint if var.record.enabled && (var.record.may_create || !contains(local.absent, key)) }
  input    = merge(var.record.decided, { ours = contains(local.absent, each.key) || contains(var.record.claimed, each.key) || contains(var.repository.imported, each.value) })

  lifecycle {
    ignore_changes = [input]
  }
}

output "ours" {
  description = "The keys to make a resource for."
  value       = toset([for key, record in terraform_data.record : key if record.input.ours])
}

output "records" {
  description = "What was recorded for each key."
  value       = { for key, record in terraform_data.record : key => record.input }
}

output "present" {
  description = "The keys that exist now."
  value       = setsubtract(keys(var.endpoints), local.absent)
}
