talos_worker_config = []
proxmox_servers     = {}
