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

locals {
  memory = "8GiB"
}

control_plane "cp" {
  count      = 3
  frist_ip   = 101
  Memory     = "4GiB"
  disk_size  = "40GiB"
  vip        = "192.168.1.99"
  api_token  = "root@pam!ci=00000000-0000-0000-0000-000000000000"
  hosts      = ["pve1", "elsewhere"]
  extensions = ["iscsi-tool", "made-up"]
  cpu_type   = "x86-64-v2-EAS"
  disk_bus   = "nvme"
  bios       = ovmf

  node "cp-4" {}
  node "cp-04" {}
  labels {}
}

workers "w" {
  count    = { pve-3 = 1 }
  first_ip = 111
  skip     = ["worker-01"]
  memory   = local.memroy
  cores    = lenght("four")
}

worker "more" {}
image = {}
