# The GitHub environment, which holds the link. Its reviewers and other rules are the team's to set.

locals {
  may_create_settings = local.seeding.open
}

resource "github_repository_environment" "settings" {
  provider    = github.control_plane
  for_each    = module.settings_ownership.ours
  repository  = var.control_plane.name
  environment = each.key

  lifecycle {
    prevent_destroy = true
    ignore_changes  = all
  }
}
