# Written by talosgen. Commit it: it keeps every node in its place when the spec changes.

format          = 1
cluster         = "kept"
config_contract = "1.13"

node "cp-01" {
  pool  = "cp"
  slot  = 0
  host  = "pve-2"
  vm_id = 8250001
  macs  = { "lan" = "02:db:96:ae:c7:ae", "storage" = "02:5d:53:fe:72:e9" }
}

template "pve-2/ce4c980550dd/scsi-raw" {
  slot = 0
}
