package talos

// RemovedResources lists those that a line of Kubernetes is the first to lack, and that no other version
// serves, as in "plural.version.group". Their objects are lost in an upgrade.
func RemovedResources(line Minor) []string { return removedResources[line] }

var removedResources = map[Minor][]string{
	{1, 29}: {"clustercidrs.v1alpha1.networking.k8s.io"},
	{1, 32}: {"podschedulingcontexts.v1alpha3.resource.k8s.io"},
	{1, 37}: {"podgroups.v1alpha2.scheduling.k8s.io", "workloads.v1alpha2.scheduling.k8s.io"},
}
