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

defaults {
  patches = [
    "missing.yaml",
    "typo.yaml",
    "broken.yaml",
    { cluster = { etcd = { advertisedSubnets = ["192.168.1.0/24"] } } },
    { machine = { nodeLabels = { "node.kubernetes.io/exclude-from-external-load-balancers" = { "$patch" = "delete" } } } },
  ]
}

control_plane "cp" {
  count    = 3
  first_ip = 101
  patches = [
    [{ op = "remove", path = "/cluster/apiServer/admissionControl" }],
    { machine = { network = { hostname = "mine" } } },
    { apiVersion = "v1alpha1", kind = "KubeProxyConfig" },
    { cluster = { network = { podSubnets = ["192.168.0.0/16"] } } },
    { machine = { registries = { config = { "r.example.net" = { auth = { username = "u", password = "example" } } } } } },
    { machine = { network = { interfaces = [null] } } },
    "/etc/patch.yaml",
  ]
}

workers "worker" {
  count    = 2
  first_ip = 111
  patches = [
    { machine = { nodeLabels = { "node-role.kubernetes.io/worker" = "" }, nodeTaints = { a = "NoSchedule" } } },
    { apiVersion = "v1alpha1", kind = "Layer2VIPConfig", name = "192.168.1.99", link = "eth0" },
  ]
}
