# DHCP with reservations, a storage network beside it, an image that is already there, a disk
# mounted at a path of its own, a private repository, and two charts.

cluster "reserved" {
  talos_version      = "1.12.6"
  kubernetes_version = "1.35.2"
}

proxmox {
  endpoint = "192.168.1.2"
  hosts    = ["pve"]
  region   = "home"
}

image {
  file_id = "local:import/talos.qcow2"
}

network "lan" {
  dhcp        = true
  cidr        = "192.168.1.0/24"
  mac_prefix  = "bc:24:11"
  nameservers = ["192.168.1.53"]
}

network "storage" {
  bridge = "vmbr1"
  mtu    = 9000
  cidr6  = "fd00:5::/64"
}

control_plane "cp" {
  first_id = 300
  first_ip = 10

  node "one" {
    ip = "192.168.1.20"
  }
}

workers "worker" {
  first_id = 310
  first_ip = 20
  disk_bus = "sata"

  data_disk "longhorn" {
    size  = "100GiB"
    mount = "/var/lib/longhorn"
  }

  node "two" {
    network "storage" {
      vlan = 5
      ip6  = "fd00:5::99"
    }
    data_disk "longhorn" {
      size = "200GiB"
    }
    pci "gpu" {
      rombar = false
      xvga   = true
    }
  }
}

manifest "priority" {
  manage = "bootstrap"
  content = yamlencode({
    apiVersion = "scheduling.k8s.io/v1"
    kind       = "PriorityClass"
    metadata   = { name = "high" }
    value      = 1000
  })
}

addon "proxmox-csi" {
  version = "0.5.8"

  storage_class "keep" {
    datastore      = "local-lvm"
    fs_type        = "xfs"
    reclaim_policy = "Retain"
    default        = true
  }
}

addon "talos-ccm" {
  manage = "never"
}

addon "argocd" {
  repository = "git@git.example.net:home/cluster.git"
  revision   = "stable"
  secret     = "repository"
}

secret "repository" {
  labels    = { team = "platform" }
  from_env  = { sshPrivateKey = "DEPLOY_KEY" }
  from_file = { project = "project.txt" }
}

chart "cert-manager" {
  repository = "oci://quay.io/jetstack/charts"
  version    = "v1.19.1"
  values     = { crds = { enabled = true } }
}

chart "1password" {
  repository   = "https://charts.example.net"
  name         = "connect"
  version      = "2.0.5"
  namespace    = "secrets"
  pod_security = "restricted"
  after        = ["cert-manager"]
  manage       = "bootstrap"
}
