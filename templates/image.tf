# An ID works only once the factory has been sent its schematic. The IDs themselves are computed
# offline, so that the machine configs are known when planning.
resource "talos_image_factory_schematic" "this" {
  for_each = var.schematics

  schematic = each.value.yaml

  lifecycle {
    postcondition {
      condition     = self.id == each.value.id
      error_message = "The Image Factory gave this schematic another ID than talosgen computed. Render the module again."
    }
  }
}

locals {
  image_flavour = "nocloud-amd64${var.image.secure_boot ? "-secureboot" : ""}"

  image_names = {
    for key in keys(var.schematics) : key => join("-", compact([
      "talos", var.cluster.name, key, "v${var.cluster.talos_version}",
      var.image.secure_boot ? "secureboot" : "", var.image.shared ? "shared" : "",
    ]))
  }

  # Each host downloads for itself, unless the datastore is shared or the image is there already.
  # Another file has another key, so that the old one can stay until the last node is done with it.
  download_keys = {
    for name, node in var.nodes : name => "${var.image.shared ? "shared" : node.host}/${var.image.datastore}/${local.image_names[node.schematic]}"
  }

  downloads = {
    for key, nodes in { for name, node in var.nodes : local.download_keys[name] => node... } : key => {
      host = nodes[0].host
      url  = "${var.image.factory_url}/image/${var.schematics[nodes[0].schematic].id}/v${var.cluster.talos_version}/${local.image_flavour}"
      name = local.image_names[nodes[0].schematic]
    } if var.image.file_id == null
  }
}
