# Counts per host, settings in layers, extensions, labels, taints, and patches in all three forms.

locals {
  lan = "10.20.0.0/22"
}

cluster "prod" {
  talos_version      = "1.12.6"
  kubernetes_version = "1.35.2"
  vip                = cidrhost(local.lan, 10)
  endpoint           = "k8s.example.net"
  cert_sans          = ["k8s.internal"]
  pod_cidrs          = ["10.32.0.0/12"]
  service_cidrs      = ["10.200.0.0/22"]
  dns_domain         = "prod.local"
  nameservers        = [cidrhost(local.lan, 1)]
  time_servers       = ["time.example.net"]
}

proxmox {
  endpoint = "pve-1.example.net"
  hosts    = ["pve-1", "pve-2", "pve-3"]
}

host "pve-3" {
  datastore = "nvme"
  labels    = { rack = "b" }
}

image {
  datastore   = "images"
  factory_url = "https://factory.example.net"
}

network "lan" {
  bridge  = "vmbr1"
  cidr    = local.lan
  gateway = cidrhost(local.lan, 1)
}

defaults {
  tags    = ["kubernetes"]
  labels  = { rack = "a" }
  patches = ["patches/mirror.yaml"]
}

control_plane "control" {
  count        = 3
  name_format  = "ctl%d"
  first_number = 0
  first_id     = 2000
  first_ip     = -2
  taints       = ["maintenance:PreferNoSchedule"]

  patches = [
    <<-YAML
      machine:
        nodeLabels:
          node.kubernetes.io/exclude-from-external-load-balancers:
            $patch: delete
    YAML
  ]
}

workers "web" {
  count    = 3
  skip     = ["web-02"]
  hosts    = ["pve-1", "pve-2"]
  first_id = 2100
  first_ip = 254
  memory   = "6GiB"

  node "web-04" {
    cores = 8
  }
}

workers "storage" {
  count       = { pve-3 = 2, pve-2 = 1 }
  first_id    = 2200
  first_ip    = "10.20.2.1"
  disk        = "500GiB"
  extensions  = ["iscsi-tools", "util-linux-tools"]
  kernel_args = ["hugepages=1024"]
  tags        = ["storage"]
  taints      = ["dedicated=storage:NoSchedule"]
  patches     = [{ machine = { sysctls = { "vm.max_map_count" = "262144" } } }]
}
