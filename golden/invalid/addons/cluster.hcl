cluster "homelab" {
  talos_version      = "1.13.9"
  kubernetes_version = "1.36.3"
  vip                = "192.168.1.100"
}

proxmox {
  hosts = ["pve-1", "pve-2"]
}

network "lan" {
  cidr    = "192.168.1.0/24"
  gateway = "192.168.1.1"
}

control_plane "cp" {
  count    = 1
  first_ip = 101
}

addon "cillium" {}

addon "cilium" {
  version           = "1.19"
  load_balancer_ips = ["192.168.1.96/29", "192.168.1.250-192.168.1.240"]
  values            = { etcd = { password = "example" } }
}

addon "proxmox-csi" {
  storage_class "fast" {}

  values = { storageClass = [] }
}

addon "argocd" {
  path   = "apps"
  values = { extraObjects = [{ kind = "Secret", stringData = { a = "b" } }] }
}

addon "flux" {
  repository = "https://git.example.net/cluster.git"
  secret     = "gti"
}

manifest "neither" {}

manifest "path" {
  content = "objects.yaml"
}

manifest "secret" {
  content = yamlencode({ apiVersion = "v1", kind = "Secret", metadata = { name = "a" }, stringData = { a = "b" } })
}

manifest "list" {
  content = yamlencode({ apiVersion = "v1", kind = "List", items = [{ kind = "Secret", data = { a = "Yg==" } }] })
}

manifest "tab" {
  content = "kind: Namespace\nmetadata:\n\tname: a"
}

manifest "nameless" {
  content = yamlencode({ apiVersion = "v1", kind = "Namespace" })
}

secret "git" {}
