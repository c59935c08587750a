proxmox_host    = "hv1.example.net"
region          = "north"
security_groups = { controlplane = "base,api", web = "ingress" }

nodes = {
  hv1 = { storage = "zfs", ip4 = "192.0.2.1", ip6 = "2001:db8:0:1::/64", gw6 = "2001:db8:0:1::1", cpu = ["0-7"] }
  hv2 = { storage = "lvm", ip4 = "192.0.2.2", ip6 = "2001:db8:0:2::/64" }
}

controlplane = {
  hv1 = { id = 110, count = 2, cpu = 4, mem = 4096 }
  hv2 = { id = 210, count = 1, cpu = 4, mem = 4096 }
}

instances = {
  all = { version = "v1.34.3" }
  hv1 = { enabled = true, web_id = 120, web_count = 1, web_cpu = 4, web_labels = "tier=edge", web_template = "mine.tpl" }
  hv2 = { enabled = true, db_id = 240, db_count = 1, db_cpu = 8, db_mem = 16384 }
  hv3 = { worker_count = 2 }
}
