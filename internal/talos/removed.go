package talos

import (
	"slices"
	"strings"
)

// Removable is a kind of thing that a release of Kubernetes can drop.
type Removable int

// The kinds. A component does not start with one that is gone, and the objects of a resource are lost.
const (
	FeatureGate Removable = iota
	AdmissionPlugin
	APIServerFlag
	ControllerManagerFlag
	KubeletFlag
	// Resource is as in "plural.version.group". It is one that no other version serves.
	Resource
)

// RemovedIn gives the first line of Kubernetes that lacks something.
func RemovedIn(kind Removable, name string) (line Minor, isRemoved bool) {
	for _, r := range removals {
		if r.kind == kind && slices.Contains(strings.Fields(r.names), name) {
			return r.line, true
		}
	}
	return line, false
}

// RemovedResources lists those that a line of Kubernetes is the first to lack.
func RemovedResources(line Minor) []string {
	for _, r := range removals {
		if r.kind == Resource && r.line == line {
			return strings.Fields(r.names)
		}
	}
	return nil
}

// removals is the difference between the sources of successive lines.
var removals = []struct {
	line  Minor
	kind  Removable
	names string
}{
	{Minor{1, 28}, FeatureGate, `AdvancedAuditing CSIMigrationGCE CSIStorageCapacity DelegateFSGroupToCSIDriver DevicePlugins
		DisableAcceleratorUsageMetrics EndpointSliceTerminatingCondition KubeletCredentialProviders MixedProtocolLBService
		ServiceIPStaticSubrange ServiceInternalTrafficPolicy WindowsHostProcessContainers`},
	{Minor{1, 29}, Resource, `clustercidrs.v1alpha1.networking.k8s.io`},
	{Minor{1, 30}, AdmissionPlugin, `SecurityContextDeny`},
	{Minor{1, 30}, FeatureGate, `ExpandedDNSConfig ExperimentalHostUserNamespaceDefaulting IPTablesOwnershipCleanup KubeletPodResources
		KubeletPodResourcesGetAllocatable MinimizeIPTablesRestore ProxyTerminatingEndpoints RemoveSelfLink`},
	{Minor{1, 31}, AdmissionPlugin, `PersistentVolumeLabel`},
	{Minor{1, 31}, ControllerManagerFlag, `horizontal-pod-autoscaler-downscale-delay horizontal-pod-autoscaler-upscale-delay volume-host-allow-local-loopback
		volume-host-cidr-denylist`},
	{Minor{1, 31}, FeatureGate, `APIPriorityAndFairness CSIMigrationRBD CSINodeExpandSecret ConsistentHTTPGetHandlers CustomResourceValidationExpressions
		DefaultHostNetworkHostPortsInPodTemplates InTreePluginAWSUnregister InTreePluginAzureDiskUnregister
		InTreePluginAzureFileUnregister InTreePluginGCEUnregister InTreePluginOpenStackUnregister InTreePluginRBDUnregister
		InTreePluginvSphereUnregister JobReadyPods ReadWriteOncePod ServiceNodePortStaticSubrange SkipReadOnlyValidationGCE`},
	{Minor{1, 31}, KubeletFlag, `iptables-drop-bit iptables-masquerade-bit keep-terminated-pod-volumes`},
	{Minor{1, 32}, FeatureGate, `CloudDualStackNodeIPs DRAControlPlaneController HPAContainerMetrics KMSv2 KMSv2KDF LegacyServiceAccountTokenCleanUp
		MinDomainsInPodTopologySpread NewVolumeManagerReconstruction NodeOutOfServiceVolumeDetach PodHostIPs ServerSideApply
		ServerSideFieldValidation StableLoadBalancerNodeSet ValidatingAdmissionPolicy ZeroLimitedNominalConcurrencyShares`},
	{Minor{1, 32}, Resource, `podschedulingcontexts.v1alpha3.resource.k8s.io`},
	{Minor{1, 33}, APIServerFlag, `cloud-config cloud-provider`},
	{Minor{1, 33}, FeatureGate, `APIListChunking AdmissionWebhookMatchConditions AggregatedDiscoveryEndpoint AppArmor AppArmorFields CPUManager
		DisableCloudProviders DisableKubeletCloudCredentialProviders EfficientWatchResumption JobPodFailurePolicy
		KubeProxyDrainingTerminatingNodes PDBUnhealthyPodEvictionPolicy PersistentVolumeLastPhaseTransitionTime
		RemainingItemCount VolumeCapacityPriority WatchBookmark`},
	{Minor{1, 34}, FeatureGate, `DevicePluginCDIDevices ElasticIndexedJob LegacySidecarContainers PodDisruptionConditions StatefulSetStartOrdinal`},
	{Minor{1, 34}, KubeletFlag, `cloud-config register-schedulable`},
	{Minor{1, 35}, FeatureGate, `AllowServiceLBStatusOnNonLB ComponentSLIs CronJobsScheduledAnnotation LoadBalancerIPMode PodIndexLabel
		ProbeHostPodSecurityStandards SizeMemoryBackedVolumes StatefulSetAutoDeletePVC StrictCostEnforcementForVAP
		StrictCostEnforcementForWebhooks UserNamespacesPodSecurityStandards`},
	{Minor{1, 35}, KubeletFlag, `pod-infra-container-image`},
	{Minor{1, 36}, FeatureGate, `CSIMigrationPortworx HonorPVReclaimPolicy InPlacePodVerticalScalingAllocatedStatus InTreePluginPortworxUnregister
		MemoryManager ServiceTrafficDistribution StructuredAuthorizationConfiguration TopologyAwareHints
		WatchFromStorageWithoutResourceVersion`},
	{Minor{1, 37}, AdmissionPlugin, `JobValidation PodGroupWorkloadExists`},
	{Minor{1, 37}, FeatureGate, `APIServerTracing AnonymousAuthConfigurableEndpoints AnyVolumeDataSource AuthorizeNodeWithSelectors
		AuthorizeWithSelectors BtreeWatchCache ConsistentListFromCache GangScheduling JobBackoffLimitPerIndex
		JobPodReplacementPolicy JobSuccessPolicy LogarithmicScaleDown OrderedNamespaceDeletion PodLifecycleSleepAction
		PodLifecycleSleepActionAllowZero PreventStaticPodAPIReferences RelaxedDNSSearchValidation
		ResilientWatchCacheInitialization RetryGenerateName RuntimeClassInImageCriAPI SchedulerQueueingHints SidecarContainers
		StreamingCollectionEncodingToJSON StreamingCollectionEncodingToProtobuf StructuredAuthenticationConfiguration
		WorkloadAwarePreemption`},
	{Minor{1, 37}, KubeletFlag, `application-metrics-count-limit boot-id-file container-hints containerd containerd-namespace enable-load-reader
		event-storage-age-limit event-storage-event-limit global-housekeeping-interval log-cadvisor-usage machine-id-file
		storage-driver-buffer-duration storage-driver-db storage-driver-host storage-driver-password storage-driver-secure
		storage-driver-table storage-driver-user`},
	{Minor{1, 37}, Resource, `podgroups.v1alpha2.scheduling.k8s.io workloads.v1alpha2.scheduling.k8s.io`},
}
