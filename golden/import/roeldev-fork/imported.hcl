# Imported from the variables of roeldev/iac-talos-cluster.
# Proxmox's token comes from PROXMOX_VE_API_TOKEN.
# Left out: its sysctls, br_netfilter, containerd metrics, Argo CD and metrics-server.
# talosgen's docs/from/roeldev.md has the settings for those.

cluster "talos-cluster" {
  talos_version      = "1.9.0" # raised from 1.7.5 to the oldest that talosgen supports
  kubernetes_version = "1.30.0"
  vip                = "172.20.5.10"
  endpoint           = "talos-cluster.local"
  nameservers        = ["10.0.0.1"]                        # fill in: the address of the nodes' router
  time_servers       = ["10.0.0.1", "0.ubnt.pool.ntp.org"] # fill in: the address of the nodes' router
}

proxmox {
  # endpoint = ... # fill in: the address of the Proxmox API, unless PROXMOX_VE_ENDPOINT has it
  insecure = true # as in that module; remove it if the certificate can be verified
  hosts    = ["solo"]
  region   = "talos-cluster"
}

image {
  source    = "iso"
  datastore = "local"
}

network "lan" {
  bridge  = "vmbr0"
  cidr    = "10.0.0.0/24" # fill in: the subnet of the nodes and the VIP
  gateway = "10.0.0.1"    # fill in: the address of the nodes' router
}

defaults {
  cores         = 2
  memory        = "4GiB"
  disk          = "10GiB" # raised from 8GiB to the least that Talos supports
  datastore     = "zfs"
  labels        = { "cilium/bgp-peering-policy" = "default" }
  cpu_type      = "host"
  machine       = "pc"
  scsi_hardware = "virtio-scsi-pci"
  disk_bus      = "virtio"
  disk_cache    = "writethrough"
  disk_backup   = false
  encrypt_disks = true
  extensions    = ["iscsi-tools", "util-linux-tools"]
  patches       = [{ machine = { network = { extraHostEntries = [{ aliases = ["talos-cluster.local"], ip = "172.20.5.10" }] } } }]
}

control_plane "talos-control-plane" {
  count       = 1
  name_format = "talos-control-plane-%d"
  first_id    = 8101
  first_ip    = 111
}

addon "cilium" {
  manage = "never" # Argo CD keeps it; for a new cluster, remove this line
}

addon "talos-ccm" {
  manage = "never" # Argo CD keeps it; for a new cluster, remove this line
}
