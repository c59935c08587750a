# No node has a disk that outlives its VM.
locals {
  kept_volumes  = { for name in keys(var.nodes) : name => {} }
  uuids         = {}
  guessed_uuids = []
}
