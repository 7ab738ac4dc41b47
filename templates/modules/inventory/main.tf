# Lists what a repository holds, to spare a probe for each resource. A listing can skip an entry when
# another is deleted between two pages, so it only proves that something exists. GitHub environments
# are not listed, because the provider crashes (5.45) or never ends (6.13) on their second page.

terraform {
  required_version = ">= 1.7"
  required_providers {
    github = { source = "integrations/github", version = ">= 5.45" }
  }
}

variable "full_name" {
  description = "The repository, as owner/name."
  type        = string
}

variable "list_variables" {
  description = "Whether to list Actions variables, which a token may be unable to in a brought repository."
  type        = bool
  default     = false
}

variable "runner" {
  description = "Set only by kalypso-bootstrap itself, to mark what it makes, take up what a failed run left, and say which commit last passed an environment."
  type = object({
    is_running         = optional(bool, false)
    commit_trailer     = optional(string, "")
    imported           = optional(list(string), [])
    begun_environments = optional(list(string), [])
    passed             = optional(map(string), {})
  })
  default = {}
}

variable "after" {
  description = "Anything that must be applied first."
  type        = any
  default     = null
}

module "probe" {
  source    = "../ownership"
  endpoints = { repository = local.api }
  record    = { enabled = false }
}

data "github_repository_branches" "this" {
  count      = length(module.probe.present)
  repository = basename(var.full_name)
}

data "github_actions_variables" "this" {
  count     = var.list_variables ? length(module.probe.present) : 0
  full_name = var.full_name
}

# One folder at a time, because a recursive listing would put every path of the branch into state.
data "github_tree" "root" {
  count      = contains(local.branches, "main") ? 1 : 0
  repository = basename(var.full_name)
  tree_sha   = "main"
}

data "github_tree" "declarations" {
  for_each   = { for entry in flatten(data.github_tree.root[*].entries) : entry.path => entry.sha if entry.path == ".environments" && entry.type == "tree" }
  repository = basename(var.full_name)
  tree_sha   = each.value
}

locals {
  api      = "repos/${var.full_name}"
  branches = flatten(data.github_repository_branches.this[*].branches[*].name)
  paths = concat(
    formatlist("git/ref/heads/%s", local.branches),
    formatlist("actions/variables/%s", flatten(data.github_actions_variables.this[*].variables[*].name)),
    formatlist("contents/.environments/%s?ref=main", flatten(values(data.github_tree.declarations)[*].entries[*].path)),
  )
}

output "repository" {
  description = "The repository as the other modules take it. Whatever uses it also waits for `after`."
  value = {
    name      = basename(var.full_name)
    full_name = var.full_name
    exists    = length(module.probe.present) > 0
    runner    = var.runner
    api       = local.api
    imported  = formatlist("${local.api}/%s", var.runner.imported)
    # One string, because Terraform would walk a list again at every module that it passes through.
    listed = "\n${join("\n", formatlist("${local.api}/%s", local.paths))}\n"
  }
  depends_on = [var.after]
}
