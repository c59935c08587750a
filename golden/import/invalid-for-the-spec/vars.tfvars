cluster_vip     = "10.244.0.9"
network_cidr    = "10.244.0.0/24"
network_gateway = "10.244.0.1"
talos_version   = "1.9.5"
proxmox_api_url = "pve"

control_plane_disk_size = 20
proxmox_servers         = { solo = { disk_storage_pool = "zfs" } }
worker_nodes            = []
