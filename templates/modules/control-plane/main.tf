# The starter branches and files of the control plane.

terraform {
  required_version = ">= 1.7"
  required_providers {
    github = { source = "integrations/github", version = ">= 5.45" }
  }
}

variable "repository" {
  description = "The output `repository` of the module repository."
  type        = any
}

variable "seed" {
  description = "Whether to write the starter branches and files."
  type        = bool
}

variable "gitops" {
  description = "The GitOps repository, as owner/name."
  type        = string
}

variable "ci_package" {
  description = "Where the preview workflow gets kalypso-bootstrap. Without it, there is no such workflow."
  type        = string
  default     = null
}

locals {
  seeding = { repository = var.repository, branch = "main", values = local.values, enabled = var.seed, open = module.marker.is_missing }
  values  = { control_plane = var.repository.full_name, gitops = var.gitops }
  main = [
    ".github/workflows/cd.yaml", ".github/workflows/check-promote.yaml", ".github/workflows/ci.yaml", ".sourceignore", "README.md",
    "templates/argocd.yaml", "templates/config.yaml", "templates/flux.yaml", "templates/namespace.yaml", "workloads/sample.yaml",
  ]
  sample = ["README.md", "manifests/deployment.yaml", "workload/kustomization.yaml"]
  seed   = ["README.md", "base-repo.yaml", "cluster-types/default.yaml", "configs/default.yaml", "scheduling-policies/sample.yaml"]
}

# The provider has no orphan branches, so these two are cut while main holds only a README.
module "seed_branch" {
  source  = "../seeded-branch"
  seeding = local.seeding
  branch  = { name = "kalypso/seed", from = "main" }
}

module "sample_branch" {
  source  = "../seeded-branch"
  seeding = local.seeding
  branch  = { name = "kalypso/sample", from = "main" }
}

module "main" {
  source  = "../seeded-files"
  seeding = local.seeding
  files   = { for path in local.main : path => "control-plane/main/${path}" }
  after   = [module.seed_branch.seeding, module.sample_branch.seeding]
}

module "sample" {
  source  = "../seeded-files"
  seeding = module.sample_branch.seeding
  files   = { for path in local.sample : path => "control-plane/sample/${path}" }
}

data "github_branch" "main" {
  count      = local.seeding.open ? 1 : 0
  repository = var.repository.name
  branch     = "main"
  depends_on = [module.main.done]
}

module "seed" {
  source  = "../seeded-files"
  seeding = merge(module.seed_branch.seeding, { values = merge(local.values, { commit = coalesce(one(data.github_branch.main[*].sha), "main") }) })
  files   = { for path in local.seed : path => "control-plane/seed/${path}" }
}

# Written last, to end the seeding. Unlike a file or branch, it survives any clean-up done with git.
module "marker" {
  source     = "../variable"
  repository = var.repository
  values     = var.seed ? { KALYPSO_SEEDED_MAIN = "Keep this. Without it, kalypso-bootstrap writes deleted starter files again." } : {}
  after      = [module.main.done, module.sample.done, module.seed.done]
}

# Always enabled, so that a workflow that was seeded stays when `ci_package` is unset again.
module "preview" {
  source  = "../seeded-files"
  seeding = merge(local.seeding, { enabled = true, open = module.package.is_missing })
  files   = { ".github/workflows/kalypso-preview.yaml" = "control-plane/preview/.github/workflows/kalypso-preview.yaml" }
  after   = module.marker.done
}

module "package" {
  source     = "../variable"
  repository = var.repository
  values     = var.ci_package == null ? {} : { KALYPSO_PACKAGE = var.ci_package }
  after      = module.preview.done
}

output "repository" {
  description = "As in the module inventory, once the repository is seeded."
  value       = var.repository
  depends_on  = [module.marker.done, module.package.done]
}
