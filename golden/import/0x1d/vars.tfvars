cluster_name  = "attic"
talos_version = "v1.10.3"
proxmox_nodes = ["nuc-1", "nuc-2"]

talos_controlplane_config = [
  { id = 301, name = "ctl-01", ip = "10.7.7.11", node = "nuc-1", cpu_cores = 2, memory = 3072, disk_size = 24 },
  { id = 302, name = "ctl-02", ip = "10.7.7.12", node = "nuc-2", cpu_cores = 2, memory = 3072, disk_size = 24 },
  { id = 303, name = "ctl-03", ip = "10.7.7.13", node = "nuc-1", cpu_cores = 2, memory = 3072, disk_size = 24 },
]

talos_worker_config = [
  { id = 311, name = "run-01", ip = "10.7.7.21", node = "nuc-2", cpu_cores = 6, memory = 8192, disk_size = 80 },
  { id = 312, name = "run-02", ip = "10.7.7.22", node = "nuc-2", cpu_cores = 6, memory = 16384, disk_size = 80 },
  { id = 314, name = "run-04", ip = "10.7.7.99", node = "nuc-2", cpu_cores = 6, memory = 8192, disk_size = 80 },
  { id = 400, name = "gpu", ip = "10.7.7.40", node = "nuc-1", cpu_cores = 8, memory = 8192 },
]
