cluster_vip = "10.0.0.9
