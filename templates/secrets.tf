# The cluster's certificate authorities. Lowering talos_version here would make new ones and lock
# everybody out, so it is a constant.
resource "talos_machine_secrets" "this" {
  talos_version = "v1.13"

  lifecycle {
    ignore_changes = [talos_version]
  }
}

# A data source that names a changing resource is read only during the apply, and the provider
# then fails config updates. Through a local it is read when planning.
locals {
  machine_secrets      = talos_machine_secrets.this.machine_secrets
  client_configuration = talos_machine_secrets.this.client_configuration
}
