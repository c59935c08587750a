format          = 1
cluster         = "grown"
config_contract = "1.11"

node "ash" {
  pool  = "trees"
  slot  = 0
  host  = "one"
  vm_id = 520
  macs  = { "lan" = "02:00:00:00:05:20" }
}

node "birch" {
  pool  = "trees"
  slot  = 1
  host  = "two"
  vm_id = 521
  macs  = { "lan" = "02:00:00:00:05:21" }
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

node "cp-02" {
  pool  = "cp"
  slot  = 1
  host  = "one"
  vm_id = 501
  macs  = { "lan" = "02:00:00:00:05:01" }
}

node "cp-03" {
  pool  = "cp"
  slot  = 2
  host  = "two"
  vm_id = 502
  macs  = { "lan" = "02:00:00:00:05:02" }
}
