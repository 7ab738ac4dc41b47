# An environment that exists in a layout of its own. Only its link to the next one is made, at the
# address that the module environment gives it.

terraform {
  required_version = ">= 1.7"
  required_providers {
    github = { source = "integrations/github", version = ">= 5.45" }
  }
}

variable "name" {
  description = "The environment's name."
  type        = string
}

variable "control_plane" {
  description = "The control plane, as the output repository of the module inventory."
  type        = any
}

variable "next" {
  description = "The output link_target of the environment that this one promotes to, if there is one."
  type        = object({ name = string, is_ours = bool, github_environments = bool })
  default     = null
}

variable "after" {
  description = "Anything that must be applied first."
  type        = any
  default     = null
}

module "next" {
  source     = "../link"
  repository = var.control_plane
  from       = { name = var.name, after = var.after }
  to         = var.next
}

output "link" {
  description = "For `linked_by` of the next environment."
  value       = module.next.done
}
