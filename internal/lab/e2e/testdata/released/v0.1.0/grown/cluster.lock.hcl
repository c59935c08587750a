# Written by talosgen. Commit it: it keeps every node in its place when the spec changes.

format          = 1
cluster         = "grown"
config_contract = "1.11"

node "alder" {
  pool  = "trees"
  slot  = 3
  host  = "new"
  vm_id = 523
  macs  = { "lan" = "02:8d:c7:36:bf:29" }
}

node "ash" {
  pool  = "trees"
  slot  = 0
  host  = "one"
  vm_id = 520
  macs  = { "lan" = "02:00:00:00:05:20" }
}

node "cedar" {
  pool  = "trees"
  slot  = 2
  host  = "one"
  vm_id = 522
  macs  = { "lan" = "02:00:00:00:05:22" }
}

node "cp-01" {
  pool  = "cp"
  slot  = 0
  host  = "one"
  vm_id = 500
  macs  = { "lan" = "02:00:00:00:05:00" }
}

node "cp-03" {
  pool  = "cp"
  slot  = 2
  host  = "two"
  vm_id = 502
  macs  = { "lan" = "02:00:00:00:05:02" }
}

node "cp-04" {
  pool  = "cp"
  slot  = 3
  host  = "new"
  vm_id = 503
  macs  = { "lan" = "02:7e:8e:13:93:8e" }
}
