# Starter files that are written once, and are the team's from then on.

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

variable "files" {
  description = "Each file's source below templates/, without any .tftpl, by its path on the branch."
  type        = map(string)
}

variable "edited" {
  description = "The new text of files that the branch has inherited, by path."
  type        = map(string)
  default     = {}
}

variable "after" {
  description = "Anything that must be applied first."
  type        = any
  default     = null
}

module "ownership" {
  source     = "../ownership"
  repository = var.seeding.repository
  endpoints  = { for path in concat(keys(var.files), keys(var.edited)) : path => "${var.seeding.repository.api}/contents/${path}?ref=${var.seeding.branch}" if var.seeding.enabled }
  record     = { may_create = var.seeding.open, claimed = local.replaceable, after = var.after }
}

# A branch starts with GitHub's README, or with the files of the environment that it was cut from.
# Such a file is replaced, unless someone has made it their own, or it has its new text already.
data "github_repository_file" "inherited" {
  for_each   = setintersection(local.inherited, module.ownership.present)
  repository = var.seeding.repository.full_name
  branch     = var.seeding.branch
  file       = each.key
}

locals {
  inherited = var.seeding.open ? concat(["README.md", "gitops-repo.yaml"], keys(var.edited)) : []
  theirs = [
    for path, file in data.github_repository_file.inherited : path
    if try(var.edited[path] == file.content, path == "README.md" ? !contains(var.seeding.repository.initial_readmes, trimspace(file.content)) : try(yamldecode(file.content).spec.branch, "") == var.seeding.branch)
  ]
  replaceable = setsubtract(local.inherited, local.theirs)

  sources = { for file, source in var.files : file => "${path.module}/templates/${source}" }
  # GitHub may refuse to dispatch a workflow until it has had an event of its own. For these, that is
  # the push that seeds them. Their jobs skip a push, and ci.yaml skips a commit that starts with "Seed ".
  dispatched = var.seeding.branch == "main" ? formatlist(".github/workflows/%s.yaml", ["cd", "check-promote", "health-gate"]) : []
}

resource "github_repository_file" "this" {
  for_each            = module.ownership.ours
  repository          = var.seeding.repository.name
  branch              = var.seeding.branch
  file                = each.key
  content             = contains(keys(var.edited), each.key) ? var.edited[each.key] : fileexists(local.sources[each.key]) ? file(local.sources[each.key]) : templatefile("${local.sources[each.key]}.tftpl", var.seeding.values)
  commit_message      = "Seed ${each.key}${contains(local.dispatched, each.key) ? "" : " [skip ci]"}${var.seeding.repository.runner.commit_trailer}"
  overwrite_on_create = contains(local.replaceable, each.key)

  lifecycle {
    prevent_destroy = true
    ignore_changes  = all
  }
}

output "done" {
  description = "For `after`."
  value       = null
  depends_on  = [github_repository_file.this, var.seeding]
}
