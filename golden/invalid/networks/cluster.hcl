cluster "homelab" {
  talos_version      = "1.13.9"
  kubernetes_version = "1.36.3"
  vip                = "192.168.1.100"
}

proxmox {
  hosts = ["pve-1", "pve-2"]
}

network "lan" {
  primary = true
  cidr    = "192.168.1.0/24"
  gateway = "192.168.1.1"

  host "pve-1" { range = "192.168.1.128/30" }
  host "pve-2" { range = "192.168.2.0/28" }
  host "pve-9" {}
}

network "second" {
  primary    = true
  gateway    = "10.0.0.1"
  gateway6   = "fd00::1"
  mac_prefix = "01:00"
}

network "bare" {
  dhcp = false
  vlan = 5000
}

control_plane "cp" {
  count    = 3
  first_ip = 3

  node "cp-01" {
    mac = "02:00:00:00:00:01"

    network "lan" {
      mac = "02:00:00:00:00:02"
      ip6 = "fd00::5"
    }
    network "secnd" {}
  }
}
