cluster_vip     = "172.20.5.10"
vlan_id         = 5
pve_password    = "not-a-real-password"
proxmox_servers = { solo = { disk_storage_pool = "zfs" } }
