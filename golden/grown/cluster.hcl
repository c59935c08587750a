# A cluster that has lived: created on Talos 1.11, it has since gained a host, lost the worker
# "birch" and gained "alder". The lock keeps the others where they were, and its add-on in the machine config.

cluster "grown" {
  talos_version      = "1.12.6"
  kubernetes_version = "1.34.3"
  vip                = "192.168.5.10"
}

proxmox {
  hosts = ["new", "one", "two"]
}

network "lan" {
  cidr    = "192.168.5.0/24"
  gateway = "192.168.5.1"
}

control_plane "cp" {
  count    = { one = 1, two = 1, new = 1 }
  first_id = 500
  first_ip = 11
}

workers "trees" {
  first_id = 520
  first_ip = 20

  node "alder" {}
  node "cedar" {}
  node "ash" {}
}

addon "metrics-server" {}
