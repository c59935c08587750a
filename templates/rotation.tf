# How far "talosgen rotate" has got, which it writes into the state. While a certificate authority is
# replaced, nodes accept a second one: first the new one, and then the old one.
resource "terraform_data" "rotation" {
  input = {
    authority   = ""
    phase       = 0
    certificate = ""
    accepted_by = { controlplane = false, worker = false }
  }

  lifecycle {
    ignore_changes = [input]
  }
}

locals {
  rotation = terraform_data.rotation.input

  rotation_patch = yamlencode({
    (local.rotation.authority == "talos-ca" ? "machine" : "cluster") = {
      acceptedCAs = [{ crt = local.rotation.certificate }]
    }
  })
}
