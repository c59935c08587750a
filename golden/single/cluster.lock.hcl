# Written by talosgen. Commit it: it keeps every node in its place when the spec changes.

format          = 2
cluster         = "edge"
config_contract = "1.12"

node "edge.example.net" {
  pool  = "all"
  slot  = 0
  host  = "pve"
  vm_id = 2850001
  macs  = { "lan" = "bc:24:11:00:00:50" }
}
