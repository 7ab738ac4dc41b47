# Checks that a created or brought repository is the right one, and makes main its default branch.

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

variable "create" {
  description = "Whether the calling module creates the repository, rather than bringing it."
  type        = bool
}

variable "description" {
  description = "The description, which GitHub also puts into the first README."
  type        = string
}

variable "runner" {
  description = "As in the module inventory."
  type        = any
  default     = {}
}

variable "after" {
  description = "Anything that must be applied first, such as the repository."
  type        = any
  default     = null
}

locals {
  exists = module.inventory.repository.exists
  name   = basename(var.full_name)
  owner  = dirname(var.full_name)
}

module "inventory" {
  source         = "../inventory"
  full_name      = var.full_name
  list_variables = var.create
  runner         = var.runner
}

module "organization" {
  source    = "../ownership"
  endpoints = var.create && !local.exists ? { owner = "orgs/${local.owner}" } : {}
  record    = { enabled = false }
}

data "github_user" "creator" {
  count    = var.create && !local.exists && length(module.organization.present) == 0 ? 1 : 0
  username = ""
}

# tflint-ignore: terraform_unused_declarations
data "github_repository" "named" {
  count = var.create && local.exists ? 1 : 0
  name  = local.name

  lifecycle {
    postcondition {
      # The name is null when the read has missed a repository that was only just made.
      condition     = lower(coalesce(self.full_name, var.full_name)) == lower(var.full_name)
      error_message = "GitHub redirects ${var.full_name} to ${coalesce(self.full_name, "another")}. If that is this installation's repository, rename it back. Otherwise pick another name, or create it with kalypso-bootstrap up."
    }
  }
}

# Ownership records describe one repository. In another, they would overwrite or restore files.
resource "terraform_data" "address" {
  input = { repository = lower(var.full_name) }

  lifecycle {
    ignore_changes = [input]

    precondition {
      condition     = var.create || local.exists
      error_message = "${var.full_name} does not exist, or the token cannot see it."
    }
    postcondition {
      condition     = self.input.repository == lower(var.full_name)
      error_message = "This installation uses ${self.input.repository} and cannot be pointed at ${var.full_name}. Restore the name, or start another installation."
    }
  }

  depends_on = [var.after]
}

# An account may start its repositories with another branch than main.
data "github_repository" "created" {
  count      = var.create ? 1 : 0
  name       = local.name
  depends_on = [var.after]
}

resource "github_branch_default" "main" {
  for_each   = toset(var.create ? ["main"] : [])
  repository = local.name
  branch     = each.key
  rename     = data.github_repository.created[0].default_branch != each.key

  lifecycle {
    ignore_changes = all
  }
}

output "owner_is_valid" {
  description = "False if the provider would create the repository in the token's own account instead."
  value       = alltrue([for user in data.github_user.creator : lower(user.login) == lower(local.owner)])
}

output "full_name" {
  description = "The repository's owner/name, which unlike `repository` waits for nothing."
  value       = var.full_name
}

output "repository" {
  description = "As in the module inventory, once the repository exists."
  value       = merge(module.inventory.repository, { initial_readmes = ["# ${local.name}", "# ${local.name}\n${var.description}"] })
  depends_on  = [terraform_data.address, github_branch_default.main]
}
