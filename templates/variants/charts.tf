variable "chart_archives" {
  description = "Local copies of charts, by the name of their manifest, in place of their repositories. talosgen sets it for those in its cache."
  type        = map(string)
  default     = {}
}

# This names no resource, so it is read when planning, as the Talos provider needs.
data "helm_template" "chart" {
  for_each = { for name, manifest in var.manifests : name => manifest.chart if manifest.chart != null }

  name             = each.value.name
  chart            = lookup(var.chart_archives, each.key, each.value.name)
  repository       = contains(keys(var.chart_archives), each.key) ? null : each.value.repository
  version          = each.value.version
  namespace        = each.value.namespace
  values           = [try(local.filled_files[each.value.values], file("${path.module}/${each.value.values}"))]
  kube_version     = var.cluster.kubernetes_version
  api_versions     = each.value.api_versions
  include_crds     = true
  skip_tests       = true
  disable_webhooks = !each.value.hooks
}

# Helm puts an object without a namespace into the release's, where Talos would put it into default.
# A kind that is not known to be cluster-wide gets one, which Kubernetes ignores where it has no use.
locals {
  cluster_wide = "(?m)^kind: \"?(APIService|CSIDriver|Cluster\\w+|CustomResourceDefinition|FlowSchema|List|Namespace|PersistentVolume|PriorityLevelConfiguration|\\w+AdmissionPolicy\\w*|\\w+Class|\\w+Clusterwide\\w+|\\w+WebhookConfiguration)\"?\\s*$"

  # This goes by the variable, since a plan with targets still has the instances that have left it.
  rendered_charts = {
    for name, manifest in var.manifests : name => join("\n---\n", [
      for document in split("\n---\n", data.helm_template.chart[name].manifest) :
      can(regex(local.cluster_wide, document)) ? document : try(one([
        for object in [yamldecode(document)] :
        yamlencode(merge(object, { metadata = merge({ namespace = manifest.chart.namespace }, object.metadata) }))
      ]), document)
    ]) if manifest.chart != null
  }

  charts = merge(local.rendered_charts, {
    for name, text in local.rendered_charts : name => sensitive("# This has secrets, which tofu fills in.\n${text}")
    if contains(keys(local.filled_files), var.manifests[name].chart.values)
  })
}
