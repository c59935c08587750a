# Written by talosgen. Commit it: it keeps every node in its place when the spec changes.

format          = 1
cluster         = "kept"
config_contract = "1.12"

node "cp-01" {
  pool  = "cp"
  slot  = 0
  host  = "pve-1"
  vm_id = 801
  macs  = { "lan" = "02:db:96:ae:c7:ae" }
}
