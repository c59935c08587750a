cluster "homelab" {
  talos_version      = "1.13.9"
  kubernetes_version = "1.36.3"
  vip                = "192.168.1.100"
}

proxmox {
  endpoint = "https://pve-1.example.net:8006"
  hosts    = ["pve-1", "pve-2", "pve-3"]
}

network "lan" {
  cidr    = "192.168.1.0/24"
  gateway = "192.168.1.1"
}

control_plane "cp" {
  count    = 3
  first_ip = 101
}

addon "metrics-server" {}

chart "nowhere" {}

chart "unpinned" {
  repository = "https://charts.example.net"
  name       = "example/unpinned"
  after      = ["metric-server"]
}

chart "absent" {
  path         = "charts/absent"
  values_files = ["absent.yaml"]
}

chart "hen" {
  repository   = "oci://registry.example.net/charts"
  version      = "^1.2"
  namespace    = "farm"
  pod_security = "privileged"
  after        = ["egg"]
}

chart "egg" {
  repository   = "git@git.example.net:charts.git"
  version      = "1.2.3"
  namespace    = "farm"
  pod_security = "restricted"
  after        = ["hen"]
}

chart "metrics-server" {
  repository = "https://charts.example.net"
  version    = "1.2.3"
}

chart "cp-01" {
  repository = "https://charts.example.net"
  version    = "1.2.3"
}
