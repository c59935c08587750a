# Off by default: it is read on every plan, so a broken cluster would block its own repair.
data "talos_cluster_health" "this" {
  count      = var.health_check ? 1 : 0
  depends_on = [talos_cluster_kubeconfig.this]

  client_configuration = local.client_configuration
  endpoints            = local.control_planes
  control_plane_nodes  = local.control_planes
  worker_nodes         = local.workers
}
