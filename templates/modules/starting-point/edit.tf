# Sets spec.commit of the BaseRepo named main, and keeps every other character of the file.

locals {
  # yamldecode takes one document at a time.
  documents = split("\u0000", replace(try(coalesce(data.github_repository_file.base_repo[0].content), ""), "/(?m)^---/", "\u0000---"))
  pins = {
    for index, document in local.documents : index => try(coalesce(yamldecode(document).spec.commit), "")
    if try(yamldecode(document).kind == "BaseRepo" && yamldecode(document).metadata.name == "main", false)
  }
  outdated   = { for index, pin in local.pins : index => pin if local.pin != null && pin != local.pin }
  is_changed = length(local.outdated) > 0

  # In order: the pin is replaced, an empty one is filled in, or one is added to a block or a flow mapping.
  edits = {
    for index, pin in local.outdated : index => [
      replace(local.documents[index], "/(?m)^((?:[^#\\n]*[ {,])?[\"']?commit[\"']? *:\\s*(?:[>|]-\\s+)?[\"']?)\\Q${coalesce(pin, local.pin)}\\E/", "$${1}${local.pin}"),
      replace(local.documents[index], "/(?m)^( +commit:) *(?:\"\"|''|null|~)?( +#|\\r?$)/", "$${1} \"${local.pin}\"$${2}"),
      replace(local.documents[index], "/(?m)^spec:[^\\n]*?(\\r?\\n)(?: *(?:#[^\\n]*|\\r?)\\n)*( +)/", "$${0}commit: \"${local.pin}\"$${1}$${2}"),
      replace(local.documents[index], "/(?m)^[^#\\n]*\\bspec[\"']? *:\\s*\\{/", "$${0}\"commit\": \"${local.pin}\", "),
    ]
  }
  edited = {
    for index, edits in local.edits : index => [
      for text in edits : text
      if try(yamldecode(text) == merge(yamldecode(local.documents[index]), { spec = merge(yamldecode(local.documents[index]).spec, { commit = local.pin }) }), false)
    ]
  }
  text = join("", [for index, document in local.documents : try(local.edited[index][0], document)])
}
