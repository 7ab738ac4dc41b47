# One environment: a branch in each repository, its link to the next one, and last its declaration.

terraform {
  required_version = ">= 1.7"
  required_providers {
    github = { source = "integrations/github", version = ">= 5.45", configuration_aliases = [github.control_plane, github.gitops] }
  }
}

locals {
  values      = { control_plane = var.control_plane.full_name, gitops = var.gitops.full_name, environment = var.name }
  marker      = { "KALYPSO_SEEDED_${var.name}" = "Keep this. Without it, kalypso-bootstrap writes deleted starter files again." }
  declaration = ".environments/${var.name}.yaml"
  is_ours     = length(module.control_plane_ownership.ours) > 0
  seeding     = { repository = var.control_plane, branch = "main", values = local.values, enabled = local.is_ours, open = module.control_plane_marker.is_missing }
  seed_gitops = length(module.gitops_ownership.ours) > 0

  # The branches to copy, best first. The last of `copy_from` counts even if this run is still to make it.
  declared_later = [for name in var.ahead_of : name if strcontains(var.control_plane.listed, "/contents/.environments/${name}.yaml?ref=main\n")]
  existing       = [for name in var.copy_from : name if strcontains(var.control_plane.listed, "/git/ref/heads/${name}\n")]
  sources        = concat(local.declared_later, local.existing, reverse(var.copy_from))
}

# A GitOps branch that was there before is left as it is.
module "gitops_ownership" {
  source     = "../ownership"
  providers  = { github = github.gitops }
  repository = var.gitops
  endpoints  = { environment = "${var.gitops.api}/git/ref/heads/${var.name}" }
  record     = { claimed = contains(var.gitops.runner.begun_environments, var.name) ? ["environment"] : [] }
}

module "gitops_branch" {
  source    = "../seeded-branch"
  providers = { github = github.gitops }
  seeding   = { repository = var.gitops, branch = "main", values = local.values, enabled = local.seed_gitops, open = module.gitops_marker.is_missing }
  branch    = { name = var.name, from = "kalypso/seed", from_commit = var.gitops_base_commit }
}

module "gitops_files" {
  source    = "../seeded-files"
  providers = { github = github.gitops }
  seeding   = module.gitops_branch.seeding
  files     = { ".github/workflows/check-promote.yaml" = "gitops/environment/.github/workflows/check-promote.yaml" }
}

module "gitops_marker" {
  source     = "../variable"
  providers  = { github = github.gitops }
  repository = var.gitops
  values     = local.seed_gitops ? local.marker : {}
  after      = module.gitops_files.done
}

# An environment that the control plane declared before is left as it is.
module "control_plane_ownership" {
  source     = "../ownership"
  providers  = { github = github.control_plane }
  repository = var.control_plane
  endpoints  = { environment = "${var.control_plane.api}/contents/${local.declaration}?ref=main" }
  record     = { claimed = contains(var.control_plane.runner.begun_environments, var.name) ? ["environment"] : [] }
}

# The first environment may have any commit of main, and one outside the chain promotes nothing. Both keep the pin that they copy.
module "starting_point" {
  source        = "../starting-point"
  providers     = { github.control_plane = github.control_plane, github.gitops = github.gitops }
  control_plane = var.control_plane
  gitops        = var.gitops
  environment   = local.seeding.open && var.previous != null && local.sources[0] != "kalypso/seed" ? { name = var.name, copies = local.sources[0], previous = var.previous } : null
}

module "control_plane_branch" {
  source    = "../seeded-branch"
  providers = { github = github.control_plane }
  seeding   = local.seeding
  branch    = { name = var.name, from = local.sources[0] }
  copy      = module.starting_point.copy
}

module "control_plane_files" {
  source    = "../seeded-files"
  providers = { github = github.control_plane }
  seeding   = module.control_plane_branch.seeding
  files     = { "gitops-repo.yaml" = "control-plane/environment/gitops-repo.yaml" }
  edited    = { for path in module.control_plane_branch.edited : path => module.starting_point.base_repo }
}

module "settings_ownership" {
  source     = "../ownership"
  providers  = { github = github.control_plane }
  repository = var.control_plane
  endpoints  = local.is_ours && var.github_environments ? { (var.name) = "${var.control_plane.api}/environments/${var.name}" } : {}
  record     = { may_create = local.may_create_settings }
}

module "stale_record_check" {
  source     = "../stale-record-check"
  repository = var.control_plane
  ids        = [for key, settings in github_repository_environment.settings : [settings.id] if contains(module.settings_ownership.present, key)]
}

module "next" {
  source     = "../link"
  providers  = { github = github.control_plane }
  repository = var.control_plane
  to         = var.next
  from = {
    name                    = var.name
    is_ours                 = local.is_ours
    owns_github_environment = length(module.settings_ownership.ours) > 0
    after                   = values(github_repository_environment.settings)[*].id
  }
}

# Last, because until its files are written, the new branch has the GitOps branch and the pin of the environment that it was cut from.
module "declaration" {
  source    = "../seeded-files"
  providers = { github = github.control_plane }
  seeding   = local.seeding
  files     = { (local.declaration) = "control-plane/declaration.yaml" }
  after     = [module.control_plane_files.done, module.gitops_marker.done, values(github_repository_environment.settings)[*].id, var.linked_by]
}

module "control_plane_marker" {
  source     = "../variable"
  providers  = { github = github.control_plane }
  repository = var.control_plane
  values     = local.is_ours ? local.marker : {}
  after      = module.declaration.done
}
