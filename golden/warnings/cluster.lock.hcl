# Written by talosgen. Commit it: it keeps every node in its place when the spec changes.

format          = 2
cluster         = "bold"
config_contract = "1.13"

node "cp-01" {
  pool  = "cp"
  slot  = 0
  host  = "pve"
  vm_id = 100
  macs  = { "lan" = "02:e4:8c:89:04:c7" }
}

node "cp-02" {
  pool  = "cp"
  slot  = 1
  host  = "pve"
  vm_id = 101
  macs  = { "lan" = "02:32:6f:c2:1c:0c" }
}
