format          = 1
cluster         = "homelab"
config_contract = "1.13"

node "cp-01" {
  pool  = "cp"
  slot  = 0
