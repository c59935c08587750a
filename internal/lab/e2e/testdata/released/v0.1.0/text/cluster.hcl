# Text that would be syntax in HCL or YAML, and names that are words of those languages.

cluster "My_Cluster.1" {
  talos_version      = "1.11.6"
  kubernetes_version = "1.34.1"
}

proxmox {
  hosts = ["pve"]
}

network "for" {
  cidr    = "192.168.1.0/24"
  gateway = "192.168.1.1"
}

defaults {
  description = "Say \"hi\" to $${var.nodes} and %%{ if true }x%%{ endif },\nC:\\new | <b>é</b> $$ `date`"
  kernel_args = ["a=\"$${b}\"", "#c:"]
  labels      = { "true" = "no", "1.10" = "0x10", empty = "" }
  patches = [
    { machine = { nodeAnnotations = { note = "$${file(\"x\")}\n---\nmachine: {}\n%%{", on = "off" } } },
  ]
}

control_plane "cp" {
  first_id = 100
  first_ip = 10

  node "for" {}
}

workers "w" {
  first_id = 200
  first_ip = 20

  node "null" {}
  node "1st" {}
  node "no" {}
}
