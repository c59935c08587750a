# Written by talosgen. Commit it: it keeps every node in its place when the spec changes.

format          = 2
cluster         = "homelab"
config_contract = "1.9"

node "talos-cp-01" {
  pool  = "cp"
  slot  = 0
  host  = "ms-01"
  vm_id = 101
  macs  = { "lan" = "02:70:cb:ab:51:45" }
}

node "talos-cp-02" {
  pool  = "cp"
  slot  = 1
  host  = "ms-01"
  vm_id = 102
  macs  = { "lan" = "02:c7:87:51:bd:e3" }
}

node "talos-cp-03" {
  pool  = "cp"
  slot  = 2
  host  = "ms-01"
  vm_id = 103
  macs  = { "lan" = "02:87:7f:84:b9:3b" }
}

node "talos-worker-01" {
  pool  = "worker"
  slot  = 0
  host  = "ms-01"
  vm_id = 111
  macs  = { "lan" = "02:4d:89:16:a0:9f" }
}

node "talos-worker-02" {
  pool  = "worker"
  slot  = 1
  host  = "ms-01"
  vm_id = 112
  macs  = { "lan" = "02:3d:85:5b:06:f9" }
}

node "talos-worker-03" {
  pool  = "worker"
  slot  = 2
  host  = "ms-01"
  vm_id = 113
  macs  = { "lan" = "02:16:16:07:a2:7c" }
}

node "talos-worker-04" {
  pool  = "worker"
  slot  = 3
  host  = "ms-01"
  vm_id = 114
  macs  = { "lan" = "02:fe:73:23:b0:b8" }
}
