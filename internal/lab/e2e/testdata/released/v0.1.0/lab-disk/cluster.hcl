cluster "kept" {
  talos_version      = "1.13.9"
  kubernetes_version = "1.36.3"
  vip                = "127.0.240.100"
}

proxmox {
  endpoint = "https://127.0.240.2:8006"
  hosts    = ["pve-1", "pve-2"]
}

image {
  factory_url = "https://127.0.240.2:8016"
}

network "lan" {
  cidr    = "127.0.240.0/24"
  gateway = "127.0.240.1"
}

control_plane "cp" {
  count         = 1
  first_ip      = 101
  encrypt_disks = true

  data_disk "volume" {
    size = "20GiB"
  }
}

workers "worker" {
  count       = 1
  first_ip    = 111
  extensions  = ["iscsi-tools"]
  kernel_args = ["quiet"]
  labels      = { rack = "a" }
  taints      = ["storage=true:NoSchedule"]
  patches     = [{ machine = { env = { A = "1" } } }]

  data_disk "volume" {
    size = "20GiB"
  }

  data_disk "path" {
    size  = "20GiB"
    mount = "/var/lib/longhorn"
  }

  data_disk "raw" {
    size  = "20GiB"
    mount = false
  }
}

manifest "note" {
  content = "{apiVersion: v1, kind: ConfigMap, metadata: {name: note}}"
}
