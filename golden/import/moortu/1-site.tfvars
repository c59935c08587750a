proxmox_api_url          = "https://admin:not-a-real-password@pve.example.net:8006/api2/json"
proxmox_user             = "tofu@pve"
proxmox_api_token_id     = "ci"
proxmox_api_token_secret = "not-a-real-token"

talos_k8s_cluster_name = "staging"
talos_k8s_cluster_vip  = "10.20.0.5"
talos_network_dhcp     = false
talos_network_cidr     = "10.20.0.0/24"
talos_network_gateway  = "10.20.0.1"
router_asn             = 65001

proxmox_nodes = {
  rack-b = {
    control_planes = [{ boot_disk_storage_pool = "nvme" }]
    workers = [
      { name = "app-1", boot_disk_size = 60, boot_disk_storage_pool = "nvme" },
      { name = "app-2", boot_disk_size = 60, boot_disk_storage_pool = "nvme", mac_address = "BC:24:11:00:00:02" },
    ]
  }
  rack-a = {
    control_planes = [{ boot_disk_storage_pool = "tank" }, { boot_disk_storage_pool = "tank" }]
    workers = [{
      name                   = "store"
      cpu_core               = 8
      memory                 = 32
      network_bridge         = "vmbr2"
      boot_disk_size         = 60
      boot_disk_storage_pool = "tank"
      data_disks             = [{ device_name = "vdb", mount_point = "/var/lib/longhorn", size = 400 }]
    }]
  }
}
