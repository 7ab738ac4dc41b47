variable "name" {
  description = "The name of the environment, its two branches and its namespace."
  type        = string
}

variable "control_plane" {
  description = "The control plane, as the output repository of the module inventory."
  type        = any
}

variable "gitops" {
  description = "The GitOps repository, as the output repository of the module inventory."
  type        = any
}

variable "copy_from" {
  description = "Control-plane branches, of which the first that exists is copied, or else the last."
  type        = list(string)
  default     = ["kalypso/seed"]
}

variable "previous" {
  description = "The environment that promotes into this one, which its first pin must have passed."
  type        = string
  default     = null
}

variable "ahead_of" {
  description = "The environments after this one. If any is declared already, the first such is copied instead."
  type        = list(string)
  default     = []
}

variable "gitops_base_commit" {
  description = "The commit that the GitOps branch starts from, in place of kalypso/seed."
  type        = string
  default     = null
}

variable "github_environments" {
  description = "Whether the control plane can have GitHub environments."
  type        = bool
  default     = false
}

variable "next" {
  description = "The output link_target of the environment that this one promotes to, if there is one."
  type        = object({ name = string, is_ours = bool, github_environments = bool, after = optional(any) })
  default     = null
}

variable "linked_by" {
  description = "The link that leads here, which is written before the environment is declared."
  type        = any
  default     = null
}
