package rollout

import (
	"slices"
	"strings"
)

// Paths in a machine config, as machineconfig.Changed gives them.
const (
	endpointField     = "cluster.controlPlane.endpoint"
	kubeletField      = "machine.kubelet.image"
	labelsField       = "machine.nodeLabels"
	podRangeField     = "cluster.network.podSubnets"
	serviceRangeField = "cluster.network.serviceSubnets"
	dnsDomainField    = "cluster.network.dnsDomain"
	installerField    = "machine.install.image"
	taintsField       = "machine.kubelet.extraConfig.registerWithTaints"
)

var kubernetesFields = []string{kubeletField, "cluster.apiServer.image", "cluster.controllerManager.image", "cluster.scheduler.image", "cluster.proxy.image"}

// namedFields are the parts of a config that a setting of its own decides.
var namedFields = slices.Concat(kubernetesFields, []string{installerField, labelsField, taintsField, endpointField, podRangeField, serviceRangeField, dnsDomainField})

// quietFields cannot break a running node. Any other can, be it ever so live: think of its network.
var quietFields = []string{labelsField, "machine.nodeAnnotations", "machine.certSANs", "machine.install", "cluster.inlineManifests", "cluster.extraManifests"}

// secretFields are those of a machine config that make it one cluster's.
var secretFields = strings.Fields(`machine.token machine.ca cluster.id cluster.secret cluster.token cluster.ca cluster.aggregatorCA
	cluster.serviceAccount cluster.etcd.ca cluster.secretboxEncryptionSecret cluster.aescbcEncryptionSecret`)

// isUnder reports whether a config field is one of some sections, or in one.
func isUnder(path string, sections []string) bool {
	return slices.ContainsFunc(sections, func(section string) bool { return strings.HasPrefix(path+".", section+".") })
}
