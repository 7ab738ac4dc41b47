# A branch that is cut once, and is the team's from then on.

terraform {
  required_version = ">= 1.7"
  required_providers {
    github = { source = "integrations/github", version = ">= 5.45" }
  }
}

variable "seeding" {
  description = "Where to write, and the `values` for templates. `enabled` says whether to seed, and `open` that seeding has not ended yet."
  type        = object({ repository = any, branch = string, values = map(string), enabled = bool, open = bool })
}

variable "branch" {
  description = "Its name and where it starts. A commit wins over a branch."
  type        = object({ name = string, from = string, from_commit = optional(string) })
}

variable "copy" {
  description = "The `commit` to start from, and the file that must then be `edited`. Both are recorded once, so that they stay together and the file's resource neither comes nor goes later."
  type        = map(string)
  default     = {}
}

module "ownership" {
  source     = "../ownership"
  repository = var.seeding.repository
  endpoints  = var.seeding.enabled ? { (var.branch.name) = "${var.seeding.repository.api}/git/ref/heads/${var.branch.name}" } : {}
  record     = { may_create = var.seeding.open, decided = var.copy }
}

locals {
  exists = length(module.ownership.present) > 0
  copy   = try(module.ownership.records[var.branch.name], {})
}

resource "github_branch" "this" {
  for_each   = module.ownership.ours
  repository = var.seeding.repository.name
  branch     = each.key
  # The provider would silently adopt a branch that someone made after a failed run, so make that create fail.
  source_branch = local.exists ? "kalypso/refusing-to-adopt-a-branch-that-someone-else-made" : var.branch.from
  source_sha    = local.exists ? null : try(local.copy.commit, var.branch.from_commit)

  lifecycle {
    prevent_destroy = true
    ignore_changes  = all

    postcondition {
      condition     = local.exists || self.sha == self.source_sha
      error_message = "The branch ${each.key} already exists: someone pushed it during this run. Nothing was written to it. With plain Terraform, take it and its ownership record out of state."
    }
  }
}

output "seeding" {
  description = "For the files on the branch, which get written only if it turned out to be ours."
  value       = merge(var.seeding, { branch = var.branch.name, enabled = length(module.ownership.ours) > 0 })
  depends_on  = [github_branch.this]
}

output "edited" {
  description = "The paths of the inherited files that must be edited."
  value       = compact([try(local.copy.edited, "")])
}
