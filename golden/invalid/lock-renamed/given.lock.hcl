format          = 1
cluster         = "lab"
config_contract = "1.13"

node "cp-01" {
  pool  = "cp"
  slot  = 0
  host  = "pve-1"
  vm_id = 801
  macs  = { "lan" = "02:00:00:00:00:01" }
}
