# Written by talosgen. Commit it: it keeps every node in its place when the spec changes.

format          = 2
cluster         = "reserved"
config_contract = "1.12"

node "one" {
  pool  = "cp"
  slot  = 0
  host  = "pve"
  vm_id = 300
  macs  = { "lan" = "bc:24:11:72:8d:22", "storage" = "02:72:8d:22:8e:10" }
}

node "two" {
  pool  = "worker"
  slot  = 0
  host  = "pve"
  vm_id = 310
  macs  = { "lan" = "bc:24:11:bc:50:8a", "storage" = "02:bc:50:8a:96:7b" }
  disks = { "longhorn" = 1 }
}
