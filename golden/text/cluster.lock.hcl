# Written by talosgen. Commit it: it keeps every node in its place when the spec changes.

format          = 2
cluster         = "My_Cluster.1"
config_contract = "1.11"

node "1st" {
  pool  = "w"
  slot  = 1
  host  = "pve"
  vm_id = 201
  macs  = { "for" = "02:15:23:ef:80:60" }
}

node "for" {
  pool  = "cp"
  slot  = 0
  host  = "pve"
  vm_id = 100
  macs  = { "for" = "02:26:7c:e4:e2:9d" }
}

node "no" {
  pool  = "w"
  slot  = 2
  host  = "pve"
  vm_id = 202
  macs  = { "for" = "02:3f:26:61:54:9a" }
}

node "null" {
  pool  = "w"
  slot  = 0
  host  = "pve"
  vm_id = 200
  macs  = { "for" = "02:18:85:0b:fd:f1" }
}
