talos_k8s_cluster_vip        = "10.30.0.5"
talos_k8s_cluster_vip_domain = "k8s.example.net"
talos_network_cidr           = "10.30.0.0/24"
talos_network_gateway        = "10.30.0.1"
talos_network_dhcp           = false
talos_name_servers           = ["10.30.0.2"]
use_kube_proxy               = true
deploy_fluxcd                = true
git_token                    = "not-a-real-token"

proxmox_nodes = {
  one = {
    control_planes = [{ name = "cp-1", taints_enabled = false, mac_address = "", boot_disk_size = 20, boot_disk_storage_pool = "local-lvm" }]
    workers        = [{ name = "node-2", boot_disk_storage_pool = "local-lvm" }]
  }
  two = {
    workers = [{ name = "node-1", boot_disk_storage_pool = "nfs" }]
  }
}
