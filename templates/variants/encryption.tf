# OpenTofu only. The key provider is missing on purpose: it comes from TF_ENCRYPTION, so that the
# passphrase is in no file, and nothing runs without it. Its name is part of the stored state.
terraform {
  encryption {
    method "aes_gcm" "talosgen" {
      keys = key_provider.pbkdf2.talosgen
    }

    state {
      method = method.aes_gcm.talosgen
    }

    plan {
      method = method.aes_gcm.talosgen
    }
  }
}
