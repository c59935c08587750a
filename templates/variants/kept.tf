variable "current_uuids" {
  description = "The UUID of each VM that existed before its first kept disk, by node name. talosgen fills it in."
  type        = map(string)
  default     = {}
  sensitive   = true
}

locals {
  kept_disks = merge([
    for name, node in var.nodes : {
      for disk in node.data_disks : "${name}/${disk.name}" => merge(disk, { node = name, interface = "${node.disk_bus}${disk.slot}" }) if disk.holder_id != null
    }
  ]...)
}

# Talos derives the key of an encrypted disk from its VM's UUID, so each later VM of the node gets the same.
resource "terraform_data" "uuid" {
  for_each = toset([for disk in local.kept_disks : disk.node])

  triggers_replace = {
    uuid    = sensitive(lookup(var.current_uuids, each.key, uuid()))
    guessed = !contains(nonsensitive(keys(var.current_uuids)), each.key)
  }

  lifecycle {
    ignore_changes = all
  }
}

# Proxmox deletes with a VM only the volumes that it owns. So a kept disk belongs to a VM that never runs.
resource "proxmox_virtual_environment_vm" "holder" {
  for_each = local.kept_disks

  name        = "talos-disk-${each.value.node}-${each.value.name}"
  node_name   = lookup(var.current_hosts, each.value.node, var.nodes[each.value.node].host)
  vm_id       = each.value.holder_id
  description = "Owns the disk ${each.key} of ${var.cluster.name}. Never start it. Deleting it deletes that disk."
  tags        = ["talosgen-${lower(var.cluster.name)}"]
  started     = false
  on_boot     = false

  # Proxmox refuses to delete it, whatever a plan says.
  protection = true

  disk {
    interface    = "scsi0"
    datastore_id = each.value.datastore
    size         = each.value.size_gib
    file_format  = var.nodes[each.value.node].disk_format
    backup       = false # the node's VM has it too
  }

  # A copy for when the state is lost.
  smbios {
    uuid = local.uuids[each.value.node]
  }

  lifecycle {
    ignore_changes = all
  }
}

locals {
  uuids         = { for name, record in terraform_data.uuid : name => sensitive(record.triggers_replace.uuid) }
  guessed_uuids = [for name, record in terraform_data.uuid : name if record.triggers_replace.guessed]

  # A disk that is still its node's own has no holder, until talosgen has handed it over.
  kept_volumes = {
    for name in keys(var.nodes) : name => {
      for key, holder in proxmox_virtual_environment_vm.holder : local.kept_disks[key].interface => holder.disk[0].path_in_datastore
      if try(local.kept_disks[key].node, "") == name && length(holder.disk) > 0
    }
  }
}
