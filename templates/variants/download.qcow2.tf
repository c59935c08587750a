# Uncompressed, because only then can Proxmox import it through the API, without SSH.
resource "proxmox_download_file" "disk" {
  for_each   = local.downloads
  depends_on = [talos_image_factory_schematic.this]

  node_name    = each.value.host
  datastore_id = var.image.datastore
  content_type = "import"
  file_name    = "${each.value.name}.qcow2"
  url          = "${each.value.url}.qcow2"

  # Do not probe the URL on every plan, and do replace a file that the state has lost track of.
  overwrite           = false
  overwrite_unmanaged = true
}

# A plan that leaves a host out lacks its new images.
locals {
  disk_images = {
    for name, key in local.download_keys : name => var.image.file_id != null ? var.image.file_id : try(proxmox_download_file.disk[key].id, "not:import/downloaded")
  }
}
