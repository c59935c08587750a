# Written by talosgen. Commit it: it keeps every node in its place when the spec changes.

format          = 2
cluster         = "prod"
config_contract = "1.12"

node "ctl0" {
  pool  = "control"
  slot  = 0
  host  = "pve-1"
  vm_id = 2000
  macs  = { "lan" = "02:20:cb:7c:da:b7" }
}

node "ctl1" {
  pool  = "control"
  slot  = 1
  host  = "pve-2"
  vm_id = 2001
  macs  = { "lan" = "02:e7:bf:c1:fa:ec" }
}

node "ctl2" {
  pool  = "control"
  slot  = 2
  host  = "pve-3"
  vm_id = 2002
  macs  = { "lan" = "02:33:67:a2:d8:b5" }
}

node "storage-01" {
  pool  = "storage"
  slot  = 0
  host  = "pve-2"
  vm_id = 2200
  macs  = { "lan" = "02:9f:e7:ae:5a:de" }
}

node "storage-02" {
  pool  = "storage"
  slot  = 1
  host  = "pve-3"
  vm_id = 2201
  macs  = { "lan" = "02:b7:8b:31:78:c1" }
}

node "storage-03" {
  pool  = "storage"
  slot  = 2
  host  = "pve-3"
  vm_id = 2202
  macs  = { "lan" = "02:d1:a1:43:89:c8" }
}

node "web-01" {
  pool  = "web"
  slot  = 0
  host  = "pve-1"
  vm_id = 2100
  macs  = { "lan" = "02:0b:b5:80:de:77" }
}

node "web-03" {
  pool  = "web"
  slot  = 2
  host  = "pve-2"
  vm_id = 2102
  macs  = { "lan" = "02:3c:36:77:1b:72" }
}

node "web-04" {
  pool  = "web"
  slot  = 3
  host  = "pve-1"
  vm_id = 2103
  macs  = { "lan" = "02:5c:8f:5f:be:15" }
}
