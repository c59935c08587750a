terraform {
  required_version = ">= 1.9"

  required_providers {
    helm = {
      source  = "hashicorp/helm"
      version = "3.1.2"
    }
  }
}

locals {
  kubeconfig = "${path.module}/../kubeconfig"
}

# Without that file, the provider reads KUBE_CONFIG_PATH. It never takes kubectl's current cluster.
provider "helm" {
  kubernetes = {
    config_path = fileexists(local.kubeconfig) ? local.kubeconfig : null
  }
}
