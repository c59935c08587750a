cluster "kept" {
  talos_version      = "1.12.6"
  kubernetes_version = "1.35.2"
  vip                = "127.0.241.100"
}

proxmox {
  endpoint = "https://127.0.241.2:8006"
  hosts    = ["pve-1", "pve-2"]
}

image {
  source      = "iso"
  secure_boot = true
  factory_url = "https://127.0.241.2:8016"
}

control_plane "cp" {
  count    = 1
  first_id = 801
  tpm      = true
  disk_bus = "virtio"
}
