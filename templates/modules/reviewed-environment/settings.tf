# The GitHub environment, with reviewers that follow the configuration. `ignore_changes` cannot depend
# on a variable, so this module is a copy of the module environment in all but this file.

variable "reviewers" {
  description = "Logins and org/team names, one of whom must approve each promotion."
  type        = set(string)
}

locals {
  # Reviewers can be given long after seeding has ended.
  may_create_settings = local.seeding.open || length(var.reviewers) > 0
}

data "github_user" "reviewer" {
  provider = github.control_plane
  for_each = toset([for name in var.reviewers : name if !strcontains(name, "/")])
  username = each.key
}

data "github_team" "reviewer" {
  provider     = github.control_plane
  for_each     = toset([for name in var.reviewers : name if strcontains(name, "/")])
  slug         = basename(each.key)
  summary_only = true
}

# GitHub drops a reviewer who has no access, and still answers 200. The runner gives that access itself.
data "github_rest_api" "access" {
  provider = github.control_plane
  for_each = var.control_plane.runner.is_running || length(module.settings_ownership.ours) == 0 ? [] : var.reviewers
  endpoint = strcontains(each.key, "/") ? "orgs/${dirname(each.key)}/teams/${basename(each.key)}/${var.control_plane.api}" : "${var.control_plane.api}/collaborators/${each.key}"

  lifecycle {
    postcondition {
      condition     = contains([200, 204], self.code)
      error_message = "${each.key} cannot read ${var.control_plane.full_name}, so GitHub would drop that reviewer of ${var.name}. Give them access, and apply again."
    }
  }
}

data "github_rest_api" "before" {
  provider = github.control_plane
  count    = length(module.settings_ownership.present)
  endpoint = "${var.control_plane.api}/environments/${var.name}"
}

resource "github_repository_environment" "settings" {
  provider    = github.control_plane
  for_each    = module.settings_ownership.ours
  repository  = var.control_plane.name
  environment = each.key
  depends_on  = [data.github_rest_api.access]

  dynamic "reviewers" {
    for_each = length(var.reviewers) > 0 ? [true] : []
    content {
      users = values(data.github_user.reviewer)[*].id
      teams = values(data.github_team.reviewer)[*].id
    }
  }

  lifecycle {
    prevent_destroy = true
    # Without prevent_self_review, because naming it is an error with provider 5.45.
    ignore_changes = [can_admins_bypass, deployment_branch_policy, wait_timer]

    # It is known while planning, so it fails before any write.
    postcondition {
      condition     = lookup(self, "prevent_self_review", true) || !strcontains(try(jsonencode(jsondecode(data.github_rest_api.before[0].body)), ""), "\"prevent_self_review\":true")
      error_message = "This would turn off \"Prevent self-review\" for ${var.name}. In an export, copy ${path.module}/provider6_override.tf.example to provider6_override.tf beside it. Or leave out the reviewers of ${var.name}: they stay, and are then set on GitHub."
    }
  }
}

# The runner reads the reviewers back itself.
# tflint-ignore: terraform_unused_declarations
data "github_rest_api" "settings" {
  provider   = github.control_plane
  count      = var.control_plane.runner.is_running ? 0 : min(length(var.reviewers), length(module.settings_ownership.ours))
  endpoint   = "${var.control_plane.api}/environments/${var.name}"
  depends_on = [github_repository_environment.settings]

  lifecycle {
    postcondition {
      # Provider 5.45 gives no usable body, but reads the resource back.
      condition     = length(var.reviewers) <= try(length(flatten([for rule in jsondecode(self.body).protection_rules : try(rule.reviewers, [])])), length(flatten([for ids in github_repository_environment.settings[var.name].reviewers : [ids.users, ids.teams]])))
      error_message = "Not every reviewer of ${var.name} is required, so a promotion may need no approval. Give them access to ${var.control_plane.full_name}, and add them in its settings under Environments."
    }
  }
}
