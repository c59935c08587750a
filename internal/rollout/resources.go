package rollout

import "github.com/talosgen/talosgen/internal/tofu"

// The module's resources.
const (
	vmResource            tofu.Resource = "proxmox_virtual_environment_vm.node"
	identityResource      tofu.Resource = "terraform_data.identity"
	instanceResource      tofu.Resource = "terraform_data.instance"
	metadataResource      tofu.Resource = "proxmox_virtual_environment_file.metadata"
	rulesResource         tofu.Resource = "proxmox_virtual_environment_firewall_rules.node"
	firewallResource      tofu.Resource = "proxmox_virtual_environment_firewall_options.node"
	initialResource       tofu.Resource = "talos_machine_configuration_apply.initial"
	currentResource       tofu.Resource = "talos_machine_configuration_apply.current"
	templateResource      tofu.Resource = "proxmox_virtual_environment_vm.template"
	templateImageResource tofu.Resource = "terraform_data.template_image"
	poolResource          tofu.Resource = "proxmox_virtual_environment_pool.this"
	roleResource          tofu.Resource = "proxmox_virtual_environment_role.client"
	userResource          tofu.Resource = "proxmox_virtual_environment_user.client"
	aclResource           tofu.Resource = "proxmox_acl.client"
	tokenResource         tofu.Resource = "proxmox_user_token.client"
	isoResource           tofu.Resource = "proxmox_download_file.iso"
	imageResource         tofu.Resource = "proxmox_download_file.disk"
	schematicResource     tofu.Resource = "talos_image_factory_schematic.this"
	frozenResource        tofu.Resource = "terraform_data.frozen"
	secretsResource       tofu.Resource = "talos_machine_secrets.this"
	bootstrapResource     tofu.Resource = "talos_machine_bootstrap.this"
	kubeconfigResource    tofu.Resource = "talos_cluster_kubeconfig.this"
	endpointResource      tofu.Resource = "terraform_data.endpoint"
	contractResource      tofu.Resource = "terraform_data.config_contract"
)

// The resources that have instances, by what they are for. A node's have its name as their key.
var (
	vmParts     = []tofu.Resource{identityResource, metadataResource, vmResource, instanceResource, rulesResource, firewallResource}
	configParts = []tofu.Resource{instanceResource, initialResource, currentResource}
	sharedParts = []tofu.Resource{schematicResource, imageResource, isoResource, templateImageResource, templateResource, poolResource, frozenResource,
		roleResource, userResource, aclResource, tokenResource}
)
