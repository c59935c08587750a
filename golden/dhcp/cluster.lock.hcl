# Written by talosgen. Commit it: it keeps every node in its place when the spec changes.

format          = 2
cluster         = "azeroth"
config_contract = "1.12"

node "control-plane-01" {
  pool  = "control-plane"
  slot  = 0
  host  = "pve-node-01"
  vm_id = 2000001
  macs  = { "lan" = "bc:24:11:2e:c8:01" }
}

node "control-plane-02" {
  pool  = "control-plane"
  slot  = 1
  host  = "pve-node-02"
  vm_id = 2000002
  macs  = { "lan" = "02:c8:5f:76:0a:36" }
}

node "control-plane-03" {
  pool  = "control-plane"
  slot  = 2
  host  = "pve-node-03"
  vm_id = 2000003
  macs  = { "lan" = "02:08:6d:44:13:cb" }
}

node "worker-01" {
  pool  = "worker"
  slot  = 0
  host  = "pve-node-02"
  vm_id = 2000004
  macs  = { "lan" = "02:50:74:ff:27:87" }
}

node "worker-02" {
  pool  = "worker"
  slot  = 1
  host  = "pve-node-02"
  vm_id = 2000005
  macs  = { "lan" = "02:c1:fe:00:14:4e" }
}

node "worker-03" {
  pool  = "worker"
  slot  = 2
  host  = "pve-node-03"
  vm_id = 2000006
  macs  = { "lan" = "02:62:96:3f:62:99" }
}
