# A cluster as many small modules build it: VMs by index, one apply resource, Proxmox's own MACs.
terraform {
  required_providers {
    proxmox = { source = "bpg/proxmox" }
    talos   = { source = "siderolabs/talos" }
  }
}

variable "subnet" { type = string }
variable "factory" { type = string }

provider "talos" {
  image_factory_url = var.factory
}

locals {
  names = ["cp-01", "cp-02", "cp-03", "worker-01"]
  ips   = [for last in [101, 102, 103, 111] : cidrhost(var.subnet, last)]
  hosts = ["pve-3", "pve-2", "pve-1", "pve-2"]
}

resource "talos_image_factory_schematic" "image" {
  schematic = yamlencode({ customization = { systemExtensions = { officialExtensions = ["siderolabs/iscsi-tools", "siderolabs/qemu-guest-agent"] } } })
}

resource "proxmox_download_file" "image" {
  node_name    = "pve-1"
  datastore_id = "shared"
  content_type = "import"
  file_name    = "talos.qcow2"
  url          = "${var.factory}/image/${talos_image_factory_schematic.image.id}/v1.12.6/nocloud-amd64.qcow2"
  overwrite    = false
}

resource "proxmox_virtual_environment_vm" "talos" {
  count = 4

  name            = local.names[count.index]
  node_name       = local.hosts[count.index]
  vm_id           = 300 + 7 * count.index
  tags            = ["terraform"]
  stop_on_destroy = true

  agent {
    enabled = true
    wait_for_ip { disabled = true }
  }
  cpu {
    cores = 2
    type  = "host"
  }
  memory {
    dedicated = 3072
    floating  = 2048
  }
  network_device { bridge = "vmbr0" }
  operating_system { type = "l26" }

  disk {
    interface    = "virtio0"
    datastore_id = "local-lvm"
    import_from  = proxmox_download_file.image.id
    size         = 20
  }

  dynamic "disk" {
    for_each = count.index == 3 ? [1] : []
    content {
      interface    = "virtio4"
      datastore_id = "local-lvm"
      size         = 30
    }
  }

  initialization {
    ip_config {
      ipv4 {
        address = "${local.ips[count.index]}/24"
        gateway = cidrhost(var.subnet, 1)
      }
    }
  }
}

resource "talos_machine_secrets" "secrets" {}

data "talos_machine_configuration" "config" {
  count = 4

  cluster_name       = "homelab"
  cluster_endpoint   = "https://${local.ips[0]}:6443"
  machine_type       = count.index < 3 ? "controlplane" : "worker"
  machine_secrets    = talos_machine_secrets.secrets.machine_secrets
  talos_version      = "v1.11"
  kubernetes_version = "1.35.2"
}

resource "talos_machine_configuration_apply" "apply" {
  count      = 4
  depends_on = [proxmox_virtual_environment_vm.talos]

  node                        = local.ips[count.index]
  client_configuration        = talos_machine_secrets.secrets.client_configuration
  machine_configuration_input = data.talos_machine_configuration.config[count.index].machine_configuration
  config_patches              = [yamlencode({ machine = { sysctls = { "vm.swappiness" = "0" }, env = { OLD = "$${x}", API_TOKEN = "the-old-modules-secret" }, nodeLabels = { a = "1", b = "2" } } })]
}

resource "talos_machine_bootstrap" "bootstrap" {
  depends_on = [talos_machine_configuration_apply.apply]

  node                 = local.ips[0]
  client_configuration = talos_machine_secrets.secrets.client_configuration
}

resource "talos_cluster_kubeconfig" "kubeconfig" {
  depends_on = [talos_machine_bootstrap.bootstrap]

  node                 = local.ips[0]
  client_configuration = talos_machine_secrets.secrets.client_configuration
}

output "kubeconfig" {
  value     = talos_cluster_kubeconfig.kubeconfig.kubeconfig_raw
  sensitive = true
}
