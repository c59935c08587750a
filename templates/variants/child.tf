# This is a child module: its root has the providers and the state. talosgen knows that by this file.
output "cluster_name" {
  description = "The cluster's name."
  value       = var.cluster.name

  # Run in this folder, tofu would start from an empty state and take over the cluster's VMs.
  precondition {
    condition     = abspath(path.module) != abspath(path.root)
    error_message = "This is a child module. Run tofu in the root module that calls it, which has the cluster's state."
  }
}
