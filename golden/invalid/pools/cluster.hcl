cluster "homelab" {
  talos_version      = "1.13.9"
  kubernetes_version = "1.36.3"
  vip                = "192.168.1.100"
}

proxmox {
  endpoint = "192.168.1.2"
  hosts    = ["pve-1", "pve-2"]
}

network "lan" {
  cidr    = "192.168.1.0/24"
  gateway = "192.168.1.1"
}

control_plane "cp" {
  count    = 0
  first_ip = 101
}

workers "listed" {
  first_ip     = 111
  first_number = 0

  node "fine" {}
}

workers "per-host" {
  count    = { pve-1 = 1 }
  hosts    = ["pve-1"]
  first_ip = 121

  node "per-host-01" { host = "pve-2" }
}
