cluster "homelab" {
  talos_version      = "1.13.9"
  kubernetes_version = "1.36.3"
  vip                = "192.168.1.100"
}

proxmox {
  endpoint = "https://pve-1.example.net:8006"
  hosts    = ["pve-1", "pve-2", "pve-3"]
}

network "lan" {
  cidr    = "192.168.1.0/24"
  gateway = "192.168.1.1"
}

control_plane "cp" {
  count    = 3
  first_id = 801
  first_ip = 101
}

workers "worker" {
  count    = 100
  first_id = 811
  first_ip = 111
  cores    = 4
  memory   = "8GiB"
  disk     = "100GiB"
}
