# Written by talosgen. Commit it: it keeps every node in its place when the spec changes.

format          = 1
cluster         = "kept"
config_contract = "1.13"

node "cp-01" {
  pool  = "cp"
  slot  = 0
  host  = "pve-1"
  vm_id = 8250001
  macs  = { "lan" = "02:db:96:ae:c7:ae" }
  disks = { "volume" = 1 }
}

node "worker-01" {
  pool  = "worker"
  slot  = 0
  host  = "pve-1"
  vm_id = 8250002
  macs  = { "lan" = "02:ea:d0:0e:82:b4" }
  disks = { "volume" = 1, "path" = 2, "raw" = 3 }
}
