package decide

import (
	"testing"

	"github.com/talosgen/talosgen/internal/snapshot"
)

// configGoes changes a control plane's config from one thing to another.
func configGoes(from, to func(*snapshot.Config)) edit {
	return with(reconfigured(cp1, "cluster.network", to), configOf(cp1, func(c *snapshot.ConfigChange) {
		c.Before = new(*c.Before)
		from(c.Before)
	}))
}

func TestTheNetworkPluginStays(t *testing.T) {
	flannel := func(c *snapshot.Config) { c.HasCNI, c.HasCilium = true, false }
	cilium := func(c *snapshot.Config) { c.HasCNI, c.HasCilium = false, true }
	own := func(c *snapshot.Config) { c.HasCNI, c.HasCilium = false, false }
	verifyAll(t, refusalsOf(Apply), []scenario{
		{"Cilium would join Flannel", with(configGoes(flannel, cilium), downtimeAllowed), "network_plugin_changes"},
		{"Flannel would join Cilium", with(configGoes(cilium, flannel), downtimeAllowed), "network_plugin_changes"},
		{"Flannel is turned off", configGoes(flannel, own), "network_plugin_changes unless --allow-downtime"},
		{"as part of a switch by hand", with(configGoes(flannel, own), downtimeAllowed), ""},
		{"whose last step installs Cilium", configGoes(own, cilium), ""},
		{"Cilium is left to others", configGoes(cilium, own), ""},
	})
}

func TestVolumesKeepTheirRegion(t *testing.T) {
	region := func(name string) func(*snapshot.Config) {
		return func(c *snapshot.Config) { c.Labels = map[string]string{regionLabel: name} }
	}
	volumesIn := func(regions ...string) edit { return func(w *world) { w.volumeRegions = regions } }
	moves := with(configGoes(region("one"), region("two")), func(w *world) { w.spec.Addons.CSIRegion = "two" })
	verifyAll(t, refusalsOf(Apply), []scenario{
		{"there are volumes", with(moves, volumesIn("one")), "volumes_would_strand"},
		{"there are none", moves, ""},
		{"the region goes back to theirs", with(moves, volumesIn("two")), ""},
		{"Kubernetes does not tell", with(moves, noAnswerFrom(kubernetesAPI)), "volumes_would_strand"},
		{"the spec has no CSI driver", with(configGoes(region("one"), region("two")), volumesIn("one")), ""},
	})
}
