talos_k8s_cluster_vip = "10.20.0.161"
talos_network_dhcp    = false
talos_network_cidr    = "10.20.0.0/24"
talos_network_gateway = "10.21.0.1"
talos_version         = "1.10"
worker_node_first_id  = 8100

proxmox_nodes = {
  one = {
    control_planes = [{ name = "a", mac_address = "02:00:00:00:00:01", boot_disk_storage_pool = "zfs" }]
    workers = [
      { name = "b", mac_address = "02-00-00-00-00-01", boot_disk_storage_pool = "zfs" },
      { name = "B", memory = "8GB", cpu_cores = [2], boot_disk_storage_pool = "zfs" },
    ]
  }
}
