package decide

import (
	"testing"

	"github.com/talosgen/talosgen/internal/snapshot"
	"github.com/talosgen/talosgen/internal/spec"
)

// adopted nodes were made by hand: their VMs have no tag, and the state has sent them no config.
func adopted(nodes ...NodeName) edit {
	return forEach(nodes, func(w *world, name NodeName) {
		with(notInState(name), configsCreated(name))(w)
		w.machines[name].vm.Tagged = false
		w.recordVM(name)
	})
}

// alreadySent is for a config that the state takes for sent, so that tofu plans nothing.
func alreadySent(name NodeName) edit {
	return func(w *world) {
		w.machines[name].config.Sent = true
		w.dropChange(snapshot.PartConfig.Of(name))
	}
}

func hasStaged(c *snapshot.ConfigChange) { c.Staged = []string{"machine.env.A"} }

func stagedAndUndone(name NodeName) edit { return with(configOf(name, hasStaged), alreadySent(name)) }

func TestCausesInAConfig(t *testing.T) {
	const reboots = "w1 Configure Reboot Disturbs (config: reboot)"
	neverReboots := talosOf(w1, func(t *snapshot.Talos) {
		t.Version.Minor = 14
		t.Config.Installer = installerOf(testSchematic, t.Version)
	})
	emptyLabel := reconfigured(w1, spec.FieldLabels+".rack", func(c *snapshot.Config) { c.Labels = map[string]string{"rack": ""} })
	taintsSet := objectOf(w1, func(o *snapshot.KubeNode) { o.SetTaints = &[]snapshot.Taint{{Key: "gpu", Effect: "NoSchedule"}} })
	verifyAll(t, jobsOf(Apply), []scenario{
		{"a label", relabelled(w1), "w1 Configure (labels rack: live)"},
		{"a label without a value", emptyLabel, "w1 Configure (labels rack: live)"},
		{"a patch", patchedLive(w1), "w1 Configure Disturbs (config: live)"},
		{"a label and a patch", with(relabelled(w1), patchedLive(w1)), "w1 Configure Disturbs (labels rack: live; config: live)"},
		{"the node wants a reboot", with(patchedLive(w1), dryRunSays(w1, snapshot.TakesReboot)), reboots},
		{"the node knows better than the table", reconfigured(w1, "machine.env.A"), "w1 Configure Disturbs (config: live)"},
		{"without a dry run the table decides", with(reconfigured(w1, "machine.env.A"), dryRunSays(w1, snapshot.NoDryRun)), reboots},
		{"so it does for a Talos that calls all live", with(neverReboots, reconfigured(w1, "machine.env.A")), reboots},
		{"Kubernetes", newKubelet(w1), "w1 Configure Disturbs NewKubelet (kubernetes_version: upgrade)"},
		{"the endpoint", newEndpoint(w1), "w1 Configure Disturbs NewEndpoint (endpoint: live)"},
		{"a taint", retainted(w1), "w1 Configure Disturbs Retaint (taints: live)"},
		{"a taint that its Node has already", with(retainted(w1), taintsSet), "w1 Configure Disturbs (taints: live)"},
		{"a taint whose edit was undone", taintsSet, "w1 Disturbs Retaint (taints: live)"},
		{"a config that was sent and is not in force", with(patchedForReboot(w1), alreadySent(w1)), "w1 Configure Resend Reboot Disturbs (config not in force: reboot)"},
		{"a staged config whose edit was undone", stagedAndUndone(w1), "w1 Configure Resend (staged config withdrawn: live)"},
		{"a staged config that an upgrade must bring into force", with(upgraded(w1), configOf(w1, hasStaged), dryRunSays(w1, snapshot.RefusesToRun)),
			"w1 Configure Upgrade ConfigRefused (talos_version: upgrade; staged config takes hold: reboot)"},
		{"new tokens reach the control planes", with(planned(snapshot.Create, snapshot.PartToken, "csi"), planned(snapshot.Update, snapshot.PartConfig, cp1)),
			"cp1 (new tokens: live)"},
	})
}

func TestWhatInterruptedRunsLeave(t *testing.T) {
	verifyAll(t, jobsOf(Apply), []scenario{
		{"an adopted node", adopted(w1), "w1 Configure (config unrecorded: live)"},
		{"an adopted node that is off", with(adopted(w1), off(w1)), "w1 ChangeVM Configure Revives (power: live; config unrecorded: live)"},
		{"a VM that never got its config", blankVM(w3), "w3 Add Configure (unfinished: create)"},
		{"a node that was reset", answersAs(w1, snapshot.Maintenance), "w1 Add (was reset: create)"},
		{"a control plane that has left etcd", with(etcdIs(snapshot.EtcdLeft, cp3), func(w *world) { w.dropMember(cp3) }), "cp3 Reboot (left etcd: reboot)"},
		{"a node whose Node was deleted", unregistered(w1), "w1 Register (unregistered: live)"},
		{"the same, which restarts anyway", with(unregistered(w1), resized(w1)), "w1 ChangeVM PowerCycle Disturbs (memory: reboot)"},
		{"Kubernetes cannot be asked", noAnswerFrom(kubernetesAPI), ""},
	})
}
