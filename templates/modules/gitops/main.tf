# The starter branch and files of the GitOps repository, and the label and secret that promotion uses.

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

variable "control_plane" {
  description = "The control-plane repository, as owner/name."
  type        = string
}

variable "promotion_token" {
  description = "The token with which a merge is reported to the control plane."
  type        = string
  sensitive   = true
}

locals {
  seeding = { repository = var.repository, branch = "main", values = local.values, enabled = var.seed, open = module.marker.is_missing }
  values  = { control_plane = var.control_plane, gitops = var.repository.full_name }
}

module "seed_branch" {
  source  = "../seeded-branch"
  seeding = local.seeding
  branch  = { name = "kalypso/seed", from = "main" }
}

module "main" {
  source  = "../seeded-files"
  seeding = local.seeding
  after   = module.seed_branch.seeding
  files = {
    ".github/workflows/health-gate.yaml" = "gitops/main/.github/workflows/health-gate.yaml"
    "README.md"                          = "gitops/main/README.md"
  }
}

module "seed" {
  source  = "../seeded-files"
  seeding = module.seed_branch.seeding
  files   = { "README.md" = "gitops/seed/README.md" }
}

module "marker" {
  source     = "../variable"
  repository = var.repository
  values     = var.seed ? { KALYPSO_SEEDED_MAIN = "Keep this. Without it, kalypso-bootstrap writes deleted starter files again." } : {}
  after      = [module.main.done, module.seed.done]
}

module "promoted_ownership" {
  source     = "../ownership"
  repository = var.repository
  endpoints  = { promoted = "${var.repository.api}/labels/promoted" }
}

resource "github_issue_label" "promoted" {
  for_each    = module.promoted_ownership.ours
  repository  = var.repository.name
  name        = each.key
  color       = "0e8a16"
  description = "Carries a control-plane commit that goes on to the next environment"

  lifecycle {
    ignore_changes = [color, description]
  }
}

module "token_ownership" {
  source     = "../ownership"
  repository = var.repository
  endpoints  = { CONTROL_PLANE_TOKEN = "${var.repository.api}/actions/secrets/CONTROL_PLANE_TOKEN" }
}

resource "github_actions_secret" "token" {
  for_each        = module.token_ownership.ours
  repository      = var.repository.name
  secret_name     = each.key
  plaintext_value = var.promotion_token
}

# Provider 5.x replaces a secret to change it, so its own id does not show that it is in state.
resource "terraform_data" "token_stored" {
  for_each = module.token_ownership.ours
  # Always "", but unknown while the secret is missing. So this leaves state before a create that may fail.
  triggers_replace = contains(module.token_ownership.present, each.key) ? "" : substr(github_actions_secret.token[each.key].id, 0, 0)
}

module "stale_record_check" {
  source     = "../stale-record-check"
  repository = var.repository
  ids = concat(
    [for key, label in github_issue_label.promoted : [label.id] if contains(module.promoted_ownership.present, key)],
    [for key, secret in github_actions_secret.token : [secret.id, terraform_data.token_stored[key].id] if contains(module.token_ownership.present, key)],
  )
}

output "repository" {
  description = "As in the module inventory, once the repository is seeded."
  value       = var.repository
  depends_on  = [module.marker.done]
}
