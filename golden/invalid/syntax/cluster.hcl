cluster "homelab" {
  talos_version = "1.13.9
}
