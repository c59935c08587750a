package decide

import (
	"strings"
	"testing"

	"github.com/talosgen/talosgen/internal/snapshot"
)

func TestCausesInAnImage(t *testing.T) {
	other := strings.Repeat("b", 64)
	newSchematic := func(schematic snapshot.Schematic) edit {
		return with(installs(w1, installerOf(other, testTalos)), func(w *world) {
			w.spec.Schematics, w.state.Schematics = map[string]snapshot.Schematic{other: schematic}, map[string]snapshot.Schematic{testSchematic: {}}
		})
	}
	runsPatch := func(patch int) edit { return talosOf(w1, func(t *snapshot.Talos) { t.Version.Patch = patch }) }
	some := []string{"a"}
	verifyAll(t, jobsOf(Apply), []scenario{
		{"a new Talos", upgraded(w1), "w1 Configure Upgrade (talos_version: upgrade)"},
		{"the node runs it already", with(upgraded(w1), runsPatch(5)), "w1 Configure (talos_version: live)"},
		{"the config names it, and the node runs another", runsPatch(3), "w1 Upgrade (talos_version: upgrade)"},
		{"the node is off", with(upgraded(w1), off(w1)), "w1 ChangeVM Configure Upgrade Revives (power: live; talos_version: upgrade)"},
		{"an extension", newSchematic(snapshot.Schematic{Extensions: some}), "w1 Configure Upgrade (image extensions: upgrade)"},
		{"a kernel argument", newSchematic(snapshot.Schematic{KernelArgs: some}), "w1 Configure Upgrade (image kernel_args: upgrade)"},
		{"both", newSchematic(snapshot.Schematic{Extensions: some, KernelArgs: some}), "w1 Configure Upgrade (image extensions: upgrade; image kernel_args: upgrade)"},
		{"an image of the user's own", installs(w1, "registry.example/mine:v1.12.4"), "w1 Configure Upgrade (image extensions: upgrade)"},
		{"the same image from a mirror", installs(w1, "mirror.example/"+testSchematic+":v1.12.4"), "w1 Configure (config: live)"},
	})
}
