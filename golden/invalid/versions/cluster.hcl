cluster "homelab" {
  talos_version      = "1.9.4"
  kubernetes_version = "1.36.3"
  config_contract    = "1.12"
}

proxmox {
  hosts = ["pve"]
}

network "lan" {
  cidr    = "192.168.1.0/24"
  gateway = "192.168.1.1"
}

control_plane "cp" {
  count      = 3
  first_ip   = 101
  extensions = ["nfs-utils"]
  patches    = [{ apiVersion = "v1alpha1", kind = "TimeSyncConfig", ntp = { servers = ["time.example.net"] } }]
}
