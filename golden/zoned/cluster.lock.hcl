# Written by talosgen. Commit it: it keeps every node in its place when the spec changes.

format          = 2
cluster         = "zoned"
config_contract = "1.13"

node "controlplane-01" {
  pool  = "controlplane"
  slot  = 0
  host  = "hvm-1"
  vm_id = 10010
  macs  = { "public" = "32:90:ac:10:00:8e", "private" = "02:3a:c0:1a:28:04" }

  host_slot = 0
}

node "controlplane-02" {
  pool  = "controlplane"
  slot  = 1
  host  = "hvm-1"
  vm_id = 10011
  macs  = { "public" = "32:90:ac:10:00:8d", "private" = "02:08:e9:16:0e:e8" }

  host_slot = 1
}

node "controlplane-03" {
  pool  = "controlplane"
  slot  = 2
  host  = "hvm-2"
  vm_id = 10012
  macs  = { "public" = "32:90:ac:10:00:9e", "private" = "02:f3:59:34:fd:aa" }

  host_slot = 0
}

node "db-01" {
  pool  = "db"
  slot  = 0
  host  = "hvm-2"
  vm_id = 11040
  macs  = { "public" = "32:90:ac:10:00:95", "private" = "02:23:e1:87:1f:71" }

  host_slot = 0
}

node "db-02" {
  pool  = "db"
  slot  = 1
  host  = "hvm-2"
  vm_id = 11041
  macs  = { "public" = "32:90:ac:10:00:96", "private" = "02:4c:be:b7:13:d4" }

  host_slot = 1
}

node "web-01" {
  pool  = "web"
  slot  = 0
  host  = "hvm-1"
  vm_id = 11020
  macs  = { "public" = "32:90:ac:10:00:81", "private" = "02:b4:b4:15:04:66" }

  host_slot = 0
}

node "web-02" {
  pool  = "web"
  slot  = 1
  host  = "hvm-2"
  vm_id = 11021
  macs  = { "public" = "32:90:ac:10:00:91", "private" = "02:ab:5b:cc:7a:6b" }

  host_slot = 0
}

template "hvm-1/ce4c980550dd/scsi-raw" {
  slot = 0
}

template "hvm-2/ce4c980550dd/scsi-raw" {
  slot = 1
}
