variable "kept_apart" {
  description = "The control planes that HA keeps on different hosts."
  type        = list(string)
  default     = []
}

variable "has_ha_rules" {
  description = "Set this to false for Proxmox 8, which cannot keep VMs apart. talosgen does that by itself."
  type        = bool
  default     = true
}

# Proxmox takes a deleted VM out of HA and its rules.
resource "proxmox_haresource" "node" {
  for_each   = { for name, node in var.nodes : name => node if node.ha }
  depends_on = [proxmox_virtual_environment_vm.node]

  resource_id = "vm:${each.value.vm_id}"

  lifecycle {
    # Proxmox changes its state with each stop and start. The other settings are yours to tune there.
    ignore_changes       = all
    replace_triggered_by = [terraform_data.instance[each.key]]
  }
}

resource "proxmox_harule" "apart" {
  for_each   = toset(var.has_ha_rules && length(var.kept_apart) > 0 ? ["talosgen-${lower(var.cluster.name)}"] : [])
  depends_on = [proxmox_haresource.node]

  rule      = each.key
  type      = "resource-affinity"
  affinity  = "negative"
  resources = [for name in var.kept_apart : "vm:${var.nodes[name].vm_id}"]

  lifecycle {
    replace_triggered_by = [proxmox_haresource.node]
  }
}
