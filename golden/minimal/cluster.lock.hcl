# Written by talosgen. Commit it: it keeps every node in its place when the spec changes.

format          = 2
cluster         = "homelab"
config_contract = "1.13"

node "cp-01" {
  pool  = "cp"
  slot  = 0
  host  = "pve-1"
  vm_id = 801
  macs  = { "lan" = "02:fd:9f:aa:d3:24" }
}

node "cp-02" {
  pool  = "cp"
  slot  = 1
  host  = "pve-2"
  vm_id = 802
  macs  = { "lan" = "02:c7:c3:89:3c:c8" }
}

node "cp-03" {
  pool  = "cp"
  slot  = 2
  host  = "pve-3"
  vm_id = 803
  macs  = { "lan" = "02:a2:46:f9:1f:74" }
}

node "worker-01" {
  pool  = "worker"
  slot  = 0
  host  = "pve-1"
  vm_id = 811
  macs  = { "lan" = "02:a4:e3:53:48:e3" }
}

node "worker-02" {
  pool  = "worker"
  slot  = 1
  host  = "pve-2"
  vm_id = 812
  macs  = { "lan" = "02:b8:74:c6:80:ff" }
}

node "worker-03" {
  pool  = "worker"
  slot  = 2
  host  = "pve-3"
  vm_id = 813
  macs  = { "lan" = "02:46:d3:b8:c9:b6" }
}

node "worker-04" {
  pool  = "worker"
  slot  = 3
  host  = "pve-1"
  vm_id = 814
  macs  = { "lan" = "02:1c:59:7b:b8:11" }
}
