proxmox_nodes = {
  one = {
    control_planes = [{
      boot_disk_size         = 20
      boot_disk_storage_pool = "zfs"
      talos_version          = "1.10.3"
      workers                = [{ boot_disk_storage_pool = "zfs" }]
    }]
    two = {
      workers = []
    }
  }
  workers = []
}

control_planes = [{ boot_disk_storage_pool = "zfs" }]

talos_network_cidr {
  value = "10.0.0.0/24"
}
