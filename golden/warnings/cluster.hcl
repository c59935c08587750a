# Valid, with a warning on almost every line.

cluster "bold" {
  talos_version      = "1.15.0"
  kubernetes_version = "1.38.0"
  endpoint           = "192.168.1.10:8443"
  pod_cidrs          = ["10.244.0.0/24"]
}

proxmox {
  hosts = ["pve"]
}

network "lan" {
  cidr = "192.168.1.0/24"
}

control_plane "cp" {
  count      = 2
  first_id   = 100
  first_ip   = 10
  extensions = ["next-guest-agent"]
  patches = [
    {},
    { machine = { install = { image = "ghcr.io/siderolabs/installer:v1.13.0" } } },
    { machine = { network = { interfaces = [{ interface = "ens18", mtu = 9000 }] } } },
    { cluster = { network = { cni = { name = "custom" } } } },
  ]
}

addon "argocd" {
  manage = "never"
  values = { a = 1 }
}
