output "copy_from" {
  description = "For `copy_from` of an environment that is a copy of this one."
  value       = concat([var.name], local.declared_later, var.copy_from)
}

output "link_target" {
  description = "For `next` of the environment before, once both branches are seeded."
  value       = { name = var.name, is_ours = local.is_ours, github_environments = var.github_environments }
  depends_on  = [module.control_plane_files.done, module.gitops_marker.done, github_repository_environment.settings]
}

output "link" {
  description = "For `linked_by` of the next environment."
  value       = module.next.done
}

output "declared" {
  description = "For `depends_on` of whatever needs the environment."
  value       = module.control_plane_marker.done
}
