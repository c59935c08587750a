variable "manifests" {
  description = "What Talos creates in Kubernetes, in the order of the names: each a URL, a file, a chart or a secret. A frozen one keeps its first content."
  type = map(object({
    frozen = optional(bool, false)
    url    = optional(string)
    file   = optional(string)
    chart = optional(object({
      name         = string
      repository   = string
      version      = string
      namespace    = string
      values       = string # a file
      hooks        = bool
      api_versions = optional(list(string))
    }))
    secret = optional(object({
      name        = string
      namespace   = string
      type        = string
      labels      = optional(map(string), {})
      text        = optional(map(string), {})
      from_env    = optional(map(string), {})
      from_file   = optional(map(string), {})
      from_access = optional(map(string), {})
    }))
  }))
}

locals {
  secrets = {
    for name, manifest in var.manifests : name => sensitive(yamlencode({
      apiVersion = "v1"
      kind       = "Secret"
      type       = manifest.secret.type
      metadata   = { name = manifest.secret.name, namespace = manifest.secret.namespace, labels = manifest.secret.labels }
      data = merge(
        { for key, text in manifest.secret.text : key => base64encode(lookup(local.secret_values, text, text)) },
        { for key, variable in manifest.secret.from_env : key => base64encode(local.env[variable]) },
        { for key, file in manifest.secret.from_file : key => filebase64("${path.module}/${file}") },
        { for key, client in manifest.secret.from_access : key => base64encode(local.access_configs[client]) },
      )
    })) if manifest.secret != null
  }

  manifest_files = {
    for name, manifest in var.manifests :
    name => try(local.filled_files[manifest.file], file("${path.module}/${manifest.file}")) if manifest.file != null
  }

  latest_patches = merge(
    { for name, manifest in var.manifests : name => yamlencode({ cluster = { extraManifests = [manifest.url] } }) if manifest.url != null },
    {
      for name, text in merge(local.manifest_files, local.charts, local.secrets) :
      name => yamlencode({ cluster = { inlineManifests = [{ name = name, contents = text }] } })
    },
  )
}

# What is left to GitOps must not be set back by a later config. This is in triggers_replace
# because input would be copied to an output that plans show.
resource "terraform_data" "frozen" {
  for_each = toset([for name, manifest in var.manifests : name if manifest.frozen])

  triggers_replace = local.latest_patches[each.key]

  lifecycle {
    ignore_changes = all
  }
}

# This goes by the variable, since a plan with targets still has the instances that have left it.
locals {
  manifest_patches = values(merge(local.latest_patches, {
    for name, manifest in var.manifests : name => terraform_data.frozen[name].triggers_replace if manifest.frozen
  }))
}
