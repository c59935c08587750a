package rollout

import (
	"fmt"
	"strings"
)

// The module's resources.
const (
	vmResource            = "proxmox_virtual_environment_vm.node"
	identityResource      = "terraform_data.identity"
	instanceResource      = "terraform_data.instance"
	metadataResource      = "proxmox_virtual_environment_file.metadata"
	rulesResource         = "proxmox_virtual_environment_firewall_rules.node"
	firewallResource      = "proxmox_virtual_environment_firewall_options.node"
	initialResource       = "talos_machine_configuration_apply.initial"
	currentResource       = "talos_machine_configuration_apply.current"
	templateResource      = "proxmox_virtual_environment_vm.template"
	templateImageResource = "terraform_data.template_image"
	poolResource          = "proxmox_virtual_environment_pool.this"
	tokenResource         = "proxmox_user_token.client"
	isoResource           = "proxmox_download_file.iso"
	imageResource         = "proxmox_download_file.disk"
	schematicResource     = "talos_image_factory_schematic.this"
	frozenResource        = "terraform_data.frozen"
	secretsResource       = "talos_machine_secrets.this"
	bootstrapResource     = "talos_machine_bootstrap.this"
	kubeconfigResource    = "talos_cluster_kubeconfig.this"
	contractResource      = "terraform_data.config_contract"
)

// The resources that have instances, by what they are for. A node's have its name as their key.
var (
	vmParts     = []string{identityResource, metadataResource, vmResource, instanceResource, rulesResource, firewallResource}
	configParts = []string{instanceResource, initialResource, currentResource}
	sharedParts = []string{schematicResource, imageResource, isoResource, templateImageResource, templateResource, poolResource, frozenResource,
		"proxmox_virtual_environment_role.client", "proxmox_virtual_environment_user.client", "proxmox_acl.client", tokenResource}
)

func instance(resource, key string) string { return fmt.Sprintf("%s[%q]", resource, key) }

func resourceOf(address string) string {
	resource, _, _ := strings.Cut(address, "[")
	return resource
}
