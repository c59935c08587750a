cluster "homelab" {
  talos_version      = "1.7.5"
  kubernetes_version = "1.30"
  vip                = "10.100.1.100"
  endpoint           = "http://k8s.example.net"
  pod_cidrs          = ["10.100.0.0/16", "10.200.0.0/16"]
  nameservers        = ["dns.example.net"]
}

proxmox {
  endpoint = "https://root:example@pve.example.net"
  hosts    = ["pve.example.net"]
}

network "lan" {
  cidr    = "10.100.0.0/24"
  gateway = "10.0.0.1"
}

control_plane "cp" {
  count    = 3
  first_ip = 101
}
