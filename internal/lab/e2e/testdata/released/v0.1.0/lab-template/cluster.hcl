cluster "kept" {
  talos_version      = "1.13.9"
  kubernetes_version = "1.36.3"
  vip                = "127.0.242.100"
}

proxmox {
  endpoint = "https://127.0.242.2:8006"
  hosts    = ["pve-1", "pve-2"]

  region        = "home"
  resource_pool = "kept"
}

image {
  source      = "template"
  factory_url = "https://127.0.242.2:8016"
}

network "lan" {
  cidr     = "127.0.242.0/24"
  gateway  = "127.0.242.1"
  firewall = true
}

network "storage" {
  bridge = "vmbr1"
  vlan   = 7
  mtu    = 9000
  cidr   = "127.1.242.0/24"
  cidr6  = "fd00:1::/64"
}

control_plane "cp" {
  count           = 1
  first_ip        = 101
  hosts           = ["pve-2"]
  security_groups = ["kubernetes"]

  pci "igpu" {
    pcie = true
  }
}

addon "proxmox-csi" {
  manage = "never"
}
