# One node that does everything. It needs no VIP, and its VM ID comes from the cluster's name.

cluster "edge" {
  talos_version      = "1.12.6"
  kubernetes_version = "1.35.2"
}

proxmox {
  endpoint = "10.0.0.2"
  insecure = true
  hosts    = ["pve"]
}

network "lan" {
  cidr    = "10.0.0.0/24"
  gateway = "10.0.0.1"
}

control_plane "all" {
  node "edge.example.net" {
    ip      = "10.0.0.50"
    mac     = "BC:24:11:00:00:50"
    vm_name = "edge"
  }

  sockets       = 2
  cpu_type      = "host"
  numa          = true
  memory        = "16GiB"
  disk          = "1TiB"
  datastore     = "tank"
  disk_bus      = "virtio"
  disk_cache    = "writeback"
  disk_format   = "qcow2"
  disk_backup   = false
  machine       = "pc"
  bios          = "ovmf"
  scsi_hardware = "virtio-scsi-pci"
  vga           = "serial0"
  on_boot       = false
  startup_order = 3
}
