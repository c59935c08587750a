# Imported from the variables of 0x1d/terraform-proxmox-talos.
# Proxmox's token comes from PROXMOX_VE_API_TOKEN.

cluster "attic" {
  talos_version      = "1.10.3"
  kubernetes_version = "1.33.6" # fill in: the version that "kubectl version" shows for the server
  # vip = ... # fill in: a free address for the control planes to share, in place of endpoint
  endpoint = "10.7.7.11" # the first control plane, as that module's workers have it
}

proxmox {
  insecure = true # as in that module; remove it if the certificate can be verified
  hosts    = ["nuc-1", "nuc-2"]
}

network "lan" {
  bridge  = "vmbr0"
  cidr    = "10.7.7.0/24"
  gateway = "10.7.7.1" # fill in: the address of the nodes' router
  dhcp6   = true
}

defaults {
  datastore     = "local-lvm"
  machine       = "pc"
  scsi_hardware = "virtio-scsi-pci"
  disk_bus      = "virtio"
  tags          = ["terraform"]
}

control_plane "ctl" {
  count    = 3
  first_id = 301
  first_ip = 11
  cores    = 2
  memory   = "3GiB"
  disk     = "24GiB"
}

workers "run" {
  count    = { nuc-2 = 3 }
  skip     = ["run-03"]
  first_id = 311
  first_ip = 21
  cores    = 6
  memory   = "8GiB"
  disk     = "80GiB"

  node "run-02" {
    memory = "16GiB"
  }
  node "run-04" {
    ip = "10.7.7.99"
  }
}

workers "worker" {
  hosts    = ["nuc-1"]
  first_id = 400
  first_ip = 40
  cores    = 8
  memory   = "8GiB"
  disk     = "100GiB" # fill in: the disk that the VM has

  node "gpu" {}
}
