package decide

import (
	"testing"

	"github.com/talosgen/talosgen/internal/snapshot"
	"github.com/talosgen/talosgen/internal/spec"
	"github.com/talosgen/talosgen/internal/talos"
)

func TestImagesComeFirst(t *testing.T) {
	newImage := func(name NodeName) edit {
		return reconfigured(name, spec.FieldKubeletImage, func(c *snapshot.Config) { c.Images = []snapshot.Image{{Name: "kubelet:v1.34.2"}} })
	}
	verifyAll(t, func(t *testing.T, w *world) string { showing("Pull", "BuildImages")(w); return runOf(Apply)(t, w) }, []scenario{
		{"every node pulls before the first changes", with(newImage(w1), newImage(w2)), steps("Pull w1 w2, ApplyPlan ~config/w1, ApplyPlan ~config/w2", lastly)},
		{"one cannot", with(newImage(w1), newImage(w2), failing("Pull")), "Pull w1 w2, STOP failed"},
		{"the way to the image is new too", with(newImage(w1), reconfigured(w1, "machine.registries.mirrors")), steps("ApplyPlan ~config/w1", lastly)},
		{"an installer that cannot be had costs no pod", with(upgraded(w1), failing("Pull")), "Pull w1, STOP failed"},
		{"the factory builds before a host downloads", planned(snapshot.Create, snapshot.PartImage, "pve1"), steps("BuildImages, ApplyPlan +image/pve1", lastly)},
	})
}

func TestWaysToUpgrade(t *testing.T) {
	apart := with(runningTalos(13, cp1, cp2, cp3, w1, w2), installs(w1, installerOf(testSchematic, talos.Version{Major: 1, Minor: 13, Patch: 5})), showing("NoteDue"))
	verifyAll(t, runOf(Apply), []scenario{
		{"from Talos 1.13 the image is installed first", apart, steps("Cordon w1, Drain w1, NoteDue w1, Install w1, Upgrade w1 as installed, ApplyPlan ~config/w1, Uncordon w1", lastly)},
		{"an install that fails reboots nothing", with(apart, failing("Install")), "Cordon w1, Drain w1, NoteDue w1, Install w1, STOP failed, Uncordon w1"},
		{"an older Talos cannot drain itself without its Node", with(upgraded(w1), unregistered(w1)), steps("Upgrade w1 staged, ApplyPlan ~config/w1, RestartKubelet w1", lastly)},
	})
}

func TestARestartThatIsDue(t *testing.T) {
	due := func(d snapshot.Due) edit { return objectOf(w1, func(o *snapshot.KubeNode) { o.Due = d }) }
	readAtBoot := with(patchedLive(w1), configOf(w1, func(c *snapshot.ConfigChange) { c.ReadAtBoot = c.Fields }))
	verifyAll(t, jobsOf(Apply), []scenario{
		{"a reboot", due(snapshot.Due{Boot: "boot"}), "w1 Reboot (reboot due: reboot)"},
		{"an image", due(snapshot.Due{Boot: "boot", Upgrade: true}), "w1 Upgrade (image installed: upgrade)"},
		{"the node has restarted since", due(snapshot.Due{Boot: "earlier"}), ""},
	})
	verifyAll(t, runOf(Apply), []scenario{
		{"it is noted before the config that hides it", with(readAtBoot, showing("NoteDue")), steps("Cordon w1, Drain w1, NoteDue w1, ApplyPlan ~config/w1, Reboot w1, Uncordon w1", lastly)},
	})
}
