# Imported from the variables of roeldev/iac-talos-cluster.
# Proxmox's token comes from PROXMOX_VE_API_TOKEN.
# Left out: its sysctls, br_netfilter, containerd metrics, Argo CD and metrics-server.
# talosgen's docs/from/roeldev.md has the settings for those.

cluster "talos-cluster" {
  talos_version      = "1.9.0" # raised from 1.7.5 to the oldest that talosgen supports
  kubernetes_version = "1.30.0"
  vip                = "10.0.0.100"
  endpoint           = "talos-cluster.local"
  nameservers        = ["10.0.0.1"]
  time_servers       = ["10.0.0.1", "0.ubnt.pool.ntp.org"]
}

proxmox {
  endpoint = "https://10.0.0.2:8006"
  insecure = true # as in that module; remove it if the certificate can be verified
  hosts    = ["left", "right"]
  region   = "talos-cluster"
}

host "left" {
  datastore = "zfs"
  labels    = { rack = "a" }
}

host "right" {
  datastore = "ssd"
  labels    = { rack = "b" }
}

image {
  source    = "iso"
  datastore = "local"
}

network "lan" {
  bridge  = "vmbr1"
  cidr    = "10.0.0.0/24"
  gateway = "10.0.0.1"

  host "left" {
    bridge = "vmbr0"
  }
}

defaults {
  cores         = 4
  disk          = "16GiB"
  labels        = { "cilium/bgp-peering-policy" = "default" }
  cpu_type      = "host"
  machine       = "pc"
  scsi_hardware = "virtio-scsi-pci"
  disk_bus      = "virtio"
  disk_cache    = "writethrough"
  disk_backup   = false
  encrypt_disks = true
  extensions    = ["iscsi-tools", "util-linux-tools"]
  patches       = [{ machine = { network = { extraHostEntries = [{ aliases = ["talos-cluster.local"], ip = "10.0.0.100" }] } } }]
}

control_plane "talos-control-plane" {
  count       = { left = 2, right = 1 }
  name_format = "talos-control-plane-%d"
  first_id    = 8101
  first_ip    = 111
  cores       = 2
  memory      = "4GiB"
  disk        = "10GiB" # raised from 8GiB to the least that Talos supports
}

workers "talos-worker-node" {
  count       = { left = 2, right = 2 }
  name_format = "talos-worker-node-%d"
  first_id    = 8201
  first_ip    = 121
  memory      = "16GiB"
}

workers "talos-worker-node-2" {
  count        = { right = 3 }
  name_format  = "talos-worker-node-%d"
  first_number = 5
  first_id     = 8205
  first_ip     = 125
  memory       = "48GiB"

  data_disk "storage" {
    size      = "200GiB"
    mount     = "/var/mnt/storage"
    datastore = "hdd"
  }
}

addon "cilium" {
  manage = "never" # Argo CD keeps it; for a new cluster, remove this line

  bgp {
    asn      = 64500
    peer     = "10.0.0.254"
    peer_asn = 64501
  }
}

addon "talos-ccm" {
  manage = "never" # Argo CD keeps it; for a new cluster, remove this line
}
