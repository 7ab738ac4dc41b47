# Where a new environment's control-plane branch starts. It is a copy of another environment's branch,
# whose pin may be a commit that failed there, or is still being judged. So the copy gets a pin that
# has passed the environment before it.

terraform {
  required_version = ">= 1.7"
  required_providers {
    github = { source = "integrations/github", version = ">= 5.45", configuration_aliases = [github.control_plane, github.gitops] }
  }
}

variable "control_plane" {
  description = "The control plane, as the output repository of the module inventory."
  type        = any
}

variable "gitops" {
  description = "The GitOps repository, as the output repository of the module inventory."
  type        = any
}

variable "environment" {
  description = "Its name, the branch that it copies, and the environment that promotes into it. With null, nothing is read."
  type        = object({ name = string, copies = string, previous = string })
}

locals {
  count    = var.environment == null ? 0 : 1
  tracking = ".github/tracking/Promoted_Commit_Id"
}

# A failed run may have made the branch already.
data "github_branch" "copy" {
  provider   = github.control_plane
  count      = 2 * local.count
  repository = var.control_plane.name
  branch     = [var.environment.name, var.environment.copies][count.index]
}

data "github_repository_file" "base_repo" {
  provider   = github.control_plane
  count      = local.head == null ? 0 : 1
  repository = var.control_plane.full_name
  branch     = local.head
  file       = "base-repo.yaml"
}

# Provider 5.45 cannot read a commit status, so the health gate keeps this branch at the last merge that passed.
data "github_repository_file" "passed" {
  provider   = github.gitops
  count      = local.count
  repository = var.gitops.full_name
  branch     = "kalypso/passed/${var.environment.previous}"
  file       = local.tracking
}

# The pin that every environment of a new installation starts with.
data "github_repository_file" "seed" {
  provider   = github.control_plane
  count      = local.count
  repository = var.control_plane.full_name
  branch     = "kalypso/seed"
  file       = "base-repo.yaml"
}

# A control plane that was brought has no kalypso/seed, and its own workflows promote whatever is merged.
data "github_repository_file" "merged" {
  provider   = github.gitops
  count      = local.seed == "" ? local.count : 0
  repository = var.gitops.full_name
  branch     = var.environment.previous
  file       = local.tracking
}

locals {
  head = try(coalesce(data.github_branch.copy[*].sha...), null)
  seed = try(tostring(yamldecode(data.github_repository_file.seed[0].content).spec.commit), "")
  candidates = [
    try(var.control_plane.runner.passed[var.environment.previous], ""),
    try(trimspace(data.github_repository_file.passed[0].content), ""),
    local.seed,
    try(trimspace(data.github_repository_file.merged[0].content), ""),
  ]
  pin = try([for commit in local.candidates : commit if can(regex("^[0-9a-f]{40}$", commit))][0], null)
}

output "copy" {
  description = "For `copy` of the module seeded-branch. It names a commit, because the other branch's pin may move between the plan and the apply."
  value       = local.head == null ? {} : { commit = local.head, edited = local.is_changed ? "base-repo.yaml" : "" }

  precondition {
    condition     = alltrue([for texts in local.edited : length(texts) > 0])
    error_message = "A new environment needs another pin than the branch that it copies, whose base-repo.yaml cannot be edited safely. Write its spec.commit as a plain, full commit id."
  }
}

output "base_repo" {
  description = "The text of base-repo.yaml, with the pin to start from."
  value       = local.text
}
