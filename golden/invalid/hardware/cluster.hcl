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
  first_ip = 101
  cores    = 1
  memory   = "1GiB"
  disk     = "8GiB"
  cpu_type = "kvm64"
}

workers "a" {
  count    = 1
  first_ip = 111
  first_id = 99
  memory   = 8192
  disk     = "40"
  cores    = 2.5
  sockets  = [1]
  tags     = "storage"
}

workers "b" {
  count       = 1
  first_ip    = 121
  memory      = "512MiB"
  disk        = "10.5GiB"
  machine     = "virt"
  on_boot     = "maybe"
  kernel_args = ["quiet splash"]
  taints      = ["dedicated=gpu"]
  labels = {
    "node-role.kubernetes.io/worker" = ""
    "node.kubernetes.io/fine"        = "yes"
    "team"                           = "two words"
  }

  node "b-01" { mac = "01:00:5e:00:00:01" }
}
