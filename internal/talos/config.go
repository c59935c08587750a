package talos

import (
	"slices"
	"strings"
)

// HostnameDocumentContract is the first contract that generates a HostnameConfig document, which
// then conflicts with machine.network.hostname.
var HostnameDocumentContract = Minor{1, 12}

// NeverReboots is the first line that takes any config without a reboot, and leaves that to the user.
var NeverReboots = Minor{1, 14}

// LifecycleSince is the first line that installs an upgrade in one call, and boots it in another.
var LifecycleSince = Minor{1, 13}

// EtcdOf gives the release of etcd that a line runs.
func EtcdOf(line Minor) Minor {
	switch {
	case line.Before(Minor{1, 11}):
		return Minor{3, 5}
	case line.Before(Minor{1, 14}):
		return Minor{3, 6}
	}
	return Minor{3, 7}
}

// ConfigSince gives the release line that added a document kind, such as "LinkConfig", or a field,
// such as "VolumeConfig.encryption". Machinery validates as the newest Talos, whereas an older
// node refuses these. ok is false for whatever Oldest has.
func ConfigSince(path string) (line Minor, ok bool) {
	for _, release := range configReleases {
		if slices.Contains(strings.Fields(release.added), path) {
			return release.line, true
		}
	}
	return line, false
}

// ProviderLacks reports whether a field is newer than the Talos 1.13.0 inside the pinned provider,
// which parses every patch.
func ProviderLacks(path string) bool { return path == "OOMConfig.strictCgroupClassOrdering" }

// configReleases is the difference between the config schemas of successive lines.
var configReleases = []struct {
	line  Minor
	added string
}{
	{Minor{1, 10}, `EthernetConfig PCIDriverRebindConfig UserVolumeConfig SideroLinkConfig.uniqueToken`},
	{Minor{1, 11}, `ExistingVolumeConfig RawVolumeConfig SwapVolumeConfig ZswapConfig VolumeConfig.encryption
		UserVolumeConfig.encryption.keys.lockToState UserVolumeConfig.filesystem.projectQuotaSupport`},
	{Minor{1, 12}, `BondConfig BridgeConfig DHCPv4Config DHCPv6Config DummyLinkConfig HCloudVIPConfig
		HostnameConfig Layer2VIPConfig LinkAliasConfig LinkConfig OOMConfig RegistryAuthConfig
		RegistryMirrorConfig RegistryTLSConfig ResolverConfig StaticHostConfig TimeSyncConfig VLANConfig
		WireguardConfig EthernetConfig.wakeOnLan UserVolumeConfig.volumeType
		RawVolumeConfig.encryption.keys.tpm.options SwapVolumeConfig.encryption.keys.tpm.options
		UserVolumeConfig.encryption.keys.tpm.options VolumeConfig.encryption.keys.tpm.options
		machine.install.grubUseUKICmdline machine.network.kubespan.filters.excludeAdvertisedNetworks`},
	{Minor{1, 13}, `BlackholeRouteConfig EnvironmentConfig ExternalVolumeConfig ImageVerificationConfig
		KubeSpanConfig RoutingRuleConfig TCPProbeConfig VRFConfig UserVolumeConfig.mount VolumeConfig.mount
		ExistingVolumeConfig.mount.disableAccessTime ExistingVolumeConfig.mount.secure
		cluster.network.cni.flannel.kubeNetworkPoliciesEnabled`},
}

// liveFields are the parts of "machine" that a running node takes without a reboot. All of
// "cluster" and every further document are live too.
var liveFields = strings.Fields(`acceptedCAs ca certSANs controlPlane install kernel kubelet logging network
	nodeAnnotations nodeLabels nodeTaints pods registries seccompProfiles sysctls sysfs time
	features.hostDNS features.imageCache features.kubePrism features.kubernetesTalosAPIAccess
	features.nodeAddressSortAlgorithm`)

// NeedsReboot reports whether a change of the config field at path takes a reboot.
func NeedsReboot(path string) bool {
	field, inMachine := strings.CutPrefix(path+".", "machine.")
	return inMachine && !slices.ContainsFunc(liveFields, func(live string) bool { return strings.HasPrefix(field, live+".") })
}
