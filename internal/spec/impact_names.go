package spec

import "reflect"

// The blocks by which the table knows a setting. Settings that several blocks share have one row.
const (
	BlockFile         = "file" // the top level
	BlockCluster      = "cluster"
	BlockOIDC         = "oidc"
	BlockProxmox      = "proxmox"
	BlockHost         = "host"
	BlockImage        = "image"
	BlockNetwork      = "network" // with what a host block within it may override
	BlockNetworkHost  = "network.host"
	BlockPool         = "pool" // control_plane and workers
	BlockNode         = "node"
	BlockNodeNetwork  = "node.network"
	BlockMachine      = MachineSection
	BlockDataDisk     = "data_disk"
	BlockPCI          = "pci"
	BlockUSB          = "usb"
	BlockRollout      = "rollout"
	BlockState        = "state"
	BlockAddon        = "addon" // what every add-on has
	BlockCilium       = "cilium"
	BlockBGP          = "bgp"
	BlockStorageClass = "storage_class"
	BlockGitOps       = "gitops" // argocd and flux
	BlockEtcdBackup   = "etcd-backup"
	BlockChart        = "chart"
	BlockManifest     = "manifest"
	BlockSecret       = "secret"
)

// blockNames gives the table's name for the settings that a struct itself declares.
var blockNames = map[reflect.Type]string{
	reflect.TypeFor[Spec]():         BlockFile,
	reflect.TypeFor[Addons]():       BlockFile,
	reflect.TypeFor[Cluster]():      BlockCluster,
	reflect.TypeFor[OIDC]():         BlockOIDC,
	reflect.TypeFor[EtcdBackup]():   BlockEtcdBackup,
	reflect.TypeFor[Proxmox]():      BlockProxmox,
	reflect.TypeFor[Host]():         BlockHost,
	reflect.TypeFor[Image]():        BlockImage,
	reflect.TypeFor[Network]():      BlockNetwork,
	reflect.TypeFor[Link]():         BlockNetwork,
	reflect.TypeFor[NetworkHost]():  BlockNetworkHost,
	reflect.TypeFor[Pool]():         BlockPool,
	reflect.TypeFor[Node]():         BlockNode,
	reflect.TypeFor[NodeNetwork]():  BlockNodeNetwork,
	reflect.TypeFor[Machine]():      BlockMachine,
	reflect.TypeFor[DataDisk]():     BlockDataDisk,
	reflect.TypeFor[PCI]():          BlockPCI,
	reflect.TypeFor[USB]():          BlockUSB,
	reflect.TypeFor[Rollout]():      BlockRollout,
	reflect.TypeFor[State]():        BlockState,
	reflect.TypeFor[Chart]():        BlockAddon,
	reflect.TypeFor[Cilium]():       BlockCilium,
	reflect.TypeFor[BGP]():          BlockBGP,
	reflect.TypeFor[StorageClass](): BlockStorageClass,
	reflect.TypeFor[GitOps]():       BlockGitOps,
	reflect.TypeFor[Release]():      BlockChart,
	reflect.TypeFor[Manifest]():     BlockManifest,
	reflect.TypeFor[Secret]():       BlockSecret,
}

// Paths in a machine config, as machineconfig.Changed gives them.
const (
	FieldKernelArgs     = "machine.install.extraKernelArgs"
	FieldImageCmdline   = "machine.install.grubUseUKICmdline"
	FieldInstaller      = "machine.install.image"
	FieldKubeletImage   = "machine.kubelet.image"
	FieldEndpoint       = "cluster.controlPlane.endpoint"
	FieldPodSubnets     = "cluster.network.podSubnets"
	FieldServiceSubnets = "cluster.network.serviceSubnets"
	FieldLabels         = "machine.nodeLabels"
	FieldTaints         = "machine.kubelet.extraConfig.registerWithTaints"
	FieldDNSDomain      = "cluster.network.dnsDomain"
	FieldDisks          = "machine.disks"
)

// AttributeISO is the provider's attribute for the image in a VM's CD drive.
const AttributeISO = "cdrom.file_id"

// AttributeIPConfig is the provider's block for a NIC's addresses on the cloud-init drive.
const AttributeIPConfig = "initialization.ip_config"
