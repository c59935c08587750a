proxmox_api_url = "https://10.0.0.2:8006/api2/json"
cluster_vip     = "10.0.0.100"
router_ip       = "10.0.0.254"
argocd_version  = "2.12.0"
harbor_password = "not-a-real-password"

proxmox_servers = {
  left  = { control_planes_count = 2, disk_storage_pool = "zfs", node_labels = { rack = "a" } }
  right = { disk_storage_pool = "ssd", network_bridge = "vmbr1", node_labels = { rack = "b" } }
}

worker_nodes = [
  { target_server = "left", count = 2 },
  { target_server = "right", count = 2, node_labels = { "node-role.kubernetes.io/worker" = "" } },
  {
    target_server = "right"
    count         = 3
    memory        = 48
    data_disks    = [{ device_name = "vdb", mount_point = "/var/mnt/storage", size = 200, storage_pool = "hdd" }]
  },
]
