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

workers "worker" {
  count    = 2
  first_id = 802
  first_ip = 111
  taints   = ["a=b:NoSchedule", "a:NoExecute"]
  labels   = { zone = "a", zone = "b" }

  node "worker-01" { mac = "02:00:00:00:00:0a" }
  node "worker-02" { mac = "02-00-00-00-00-0A" }
  node "worker-02" {}
}

workers "Worker" {
  first_ip = 121

  node "CP-01" {}
  node "other" {
    vm_id   = 801
    vm_name = "cp-02"
  }
}

host "pve-1" {}
host "pve-1" {}
defaults {}
defaults {}
