locals {
  firewalled = { for name, node in var.nodes : name => node if length(node.security_groups) > 0 }
}

resource "proxmox_virtual_environment_firewall_rules" "node" {
  for_each   = local.firewalled
  depends_on = [proxmox_virtual_environment_vm.node]

  # A VM's firewall is in the cluster's file system, so this need not follow the VM.
  node_name = each.value.host
  vm_id     = each.value.vm_id

  dynamic "rule" {
    for_each = each.value.security_groups

    content {
      security_group = rule.value
    }
  }

  lifecycle {
    replace_triggered_by = [terraform_data.instance[each.key]]
  }
}

# After the rules, so that there is no moment in which everything is dropped.
resource "proxmox_virtual_environment_firewall_options" "node" {
  for_each   = local.firewalled
  depends_on = [proxmox_virtual_environment_firewall_rules.node]

  node_name     = each.value.host
  vm_id         = each.value.vm_id
  enabled       = true
  input_policy  = "DROP"
  output_policy = "ACCEPT"
  dhcp          = true
  ndp           = true

  # Pods, the VIP and load balancers use addresses that Proxmox does not know of.
  ipfilter  = false
  macfilter = false

  lifecycle {
    replace_triggered_by = [terraform_data.instance[each.key]]
  }
}
