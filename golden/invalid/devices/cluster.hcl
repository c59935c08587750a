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

host "pve-1" {
  ssh_address = "192.168.1.2"
}

image {
  secure_boot       = true
  file_id           = "local:iso/talos.iso"
  shared            = true
  first_template_id = 900
}

workers "worker" {
  count           = 1
  first_ip        = 111
  bios            = "seabios"
  machine         = "pc"
  security_groups = ["kubernetes"]
  extensions      = ["i915"]

  data_disk "sizeless" {}
  data_disk "a" {
    size  = "10GiB"
    mount = "/mnt/a"
  }
  data_disk "b" { size = "10GiB" }
  data_disk "c" {
    size  = "10GiB"
    mount = "/var/mnt/b"
  }
  pci "0000:01:00.0" {}
  pci "gpu" { pcie = true }
}
