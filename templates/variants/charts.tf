# This names no resource, so it is read when planning, as the Talos provider needs.
data "helm_template" "chart" {
  for_each = { for name, manifest in var.manifests : name => manifest.chart if manifest.chart != null }

  name             = each.value.name
  chart            = each.value.name
  repository       = each.value.repository
  version          = each.value.version
  namespace        = each.value.namespace
  values           = [file("${path.module}/${each.value.values}")]
  kube_version     = var.cluster.kubernetes_version
  include_crds     = true
  skip_tests       = true
  disable_webhooks = !each.value.hooks
}

# Helm puts an object without a namespace into the release's, where Talos would put it into default.
locals {
  namespaced = "(?m)^kind: (ConfigMap|CronJob|DaemonSet|Deployment|Job|NetworkPolicy|PodDisruptionBudget|Role|RoleBinding|Secret|Service|ServiceAccount|StatefulSet)\\s*$"

  charts = {
    for name, chart in data.helm_template.chart : name => join("\n---\n", [
      for document in split("\n---\n", chart.manifest) :
      !can(regex(local.namespaced, document)) ? document : yamlencode(merge(yamldecode(document), {
        metadata = merge({ namespace = chart.namespace }, yamldecode(document).metadata)
      }))
    ])
  }
}
