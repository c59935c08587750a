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
  count    = 3
  first_id = 801
  first_ip = 101
}

workers "overlapping" {
  count    = 4
  first_ip = 103
}

workers "past-the-end" {
  count    = 3
  first_ip = 254
}

workers "listed" {
  node "on-gateway" { ip = "192.168.1.1" }
  node "on-vip" { ip = "192.168.1.100" }
  node "on-proxmox" { ip = "192.168.1.2" }
  node "elsewhere" { ip = "192.168.2.7" }
  node "on-network" { ip = "192.168.1.0" }
  node "wider" { ip = "192.168.1.50/16" }
  node "garbled" { ip = "192.168.1.300" }
  node "without" {}
}
