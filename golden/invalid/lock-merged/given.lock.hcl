format          = 1
cluster         = "homelab"
config_contract = "1.13"

node "cp-01" {
  pool  = "cp"
  slot  = 0
  host  = "pve-1"
  vm_id = 801
  macs  = { "lan" = "02:00:00:00:00:01" }
}

node "cp-02" {
  pool  = "cp"
  slot  = 1
  host  = "pve-1"
  vm_id = 801
  macs  = { "lan" = "02:00:00:00:00:02" }
}
