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

variable "after" {
  description = "Anything that must be applied first."
  type        = any
  default     = null
}

module "ownership" {
  source     = "../ownership"
  repository = var.seeding.repository
  endpoints  = { for path in keys(var.files) : path => "${var.seeding.repository.api}/contents/${path}?ref=${var.seeding.branch}" if var.seeding.enabled }
  record     = { may_create = var.seeding.open, claimed = local.replaceable, after = var.after }
}

# A branch starts with GitHub's README, or with the gitops-repo.yaml of the environment that it was
# cut from. Such a file is replaced, unless someone has made it their own.
data "github_repository_file" "inherited" {
  for_each   = setintersection(local.inherited, module.ownership.present)
  repository = var.seeding.repository.full_name
  branch     = var.seeding.branch
  file       = each.key
}

locals {
  inherited = var.seeding.open ? ["README.md", "gitops-repo.yaml"] : []
  theirs = [
    for path, file in data.github_repository_file.inherited : path
    if(path == "README.md" ? !contains(var.seeding.repository.initial_readmes, trimspace(file.content)) : try(yamldecode(file.content).spec.branch, "") == var.seeding.branch)
  ]
  replaceable = setsubtract(local.inherited, local.theirs)
}

resource "github_repository_file" "this" {
  for_each            = { for key in module.ownership.ours : key => "${path.module}/templates/${var.files[key]}" }
  repository          = var.seeding.repository.name
  branch              = var.seeding.branch
  file                = each.key
  content             = fileexists(each.value) ? file(each.value) : templatefile("${each.value}.tftpl", var.seeding.values)
  commit_message      = "Seed ${each.key} [skip ci]${var.seeding.repository.runner.commit_trailer}"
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
