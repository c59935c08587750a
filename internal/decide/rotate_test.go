package decide

import (
	"slices"
	"testing"

	"github.com/talosgen/talosgen/internal/snapshot"
)

// enterPhase plans a config for each node whose authorities it changes.
func (w *world) enterPhase(next snapshot.Rotation) {
	wasOfControlPlanes, wasOfWorkers := w.state.Rotation.AcceptsBoth()
	isOfControlPlanes, isOfWorkers := next.AcceptsBoth()
	for _, n := range w.spec.Nodes {
		changes := n.Pool == "cp" && wasOfControlPlanes != isOfControlPlanes || n.Pool != "cp" && wasOfWorkers != isOfWorkers
		if changes || next.Phase == snapshot.Switched || next.Phase == snapshot.ControlPlanesTrust && n.Pool == "cp" {
			awaitsAuthority(next.Authority, n.Name)(w)
		}
	}
	if w.state.Rotation = next; next.Phase == snapshot.NoRotation {
		w.state.Rotation.Authority = ""
	}
}

func awaitsAuthority(authority snapshot.Authority, name NodeName) edit {
	return func(w *world) {
		w.machines[name].config.Fields = authority.Fields()
		w.changes = append(w.changes, snapshot.Change{Address: snapshot.PartConfig.Of(name), Verb: snapshot.Update})
	}
}

func rotating(authority snapshot.Authority) edit {
	return with(never(cp2, cp3, w2), func(w *world) { w.opts.Authority = authority })
}

func inPhase(authority snapshot.Authority, phase snapshot.Phase) edit {
	return func(w *world) {
		w.state.Rotation = snapshot.Rotation{Authority: authority, Phase: phase}
		for _, m := range w.machines {
			m.talos.Config.AcceptsSecond = []snapshot.Authority{authority}
		}
	}
}

func TestRotate(t *testing.T) {
	const (
		talosCA, kubernetesCA = snapshot.TalosCA, snapshot.KubernetesCA
		cp, worker            = "ApplyPlan ~config/cp1", "ApplyPlan ~config/w1"
	)
	trust := steps("EnterPhase 1", cp, "EnterPhase 2", worker)
	switched := steps("EnterPhase 3", cp, worker)
	dropOfTalos := steps("EnterPhase 4", cp, "EnterPhase 5", worker, "EnterPhase 0")
	dropOfKubernetes := steps("EnterPhase 4", worker, "EnterPhase 5", cp, "EnterPhase 0")
	refuses := func(name NodeName) edit { return func(w *world) { w.machines[name].refusesNewCA = true } }
	servesAPI := func(w *world) { w.machines[cp1].talos.APIServer = snapshot.IsReady }
	verifyAll(t, runOf(Rotate), []scenario{
		{"Talos's, between two backups", with(rotating(talosCA), showing("BackUpEtcd")), steps("BackUpEtcd", trust, switched, "EnterPhase 4", cp, "EnterPhase 5", worker, "BackUpEtcd", "EnterPhase 0")},
		{"Kubernetes's, which the workers drop first", rotating(kubernetesCA), steps(trust, "EnterPhase 3", cp, "RestartSystemPods", worker, dropOfKubernetes)},
		{"the check could not pass while pods are cut off", with(rotating(kubernetesCA), hiding("ApplyPlan"), func(w *world) { w.spec.HasCheck = true }),
			"EnterPhase 1, RunCheck cp1, EnterPhase 2, RunCheck w1, EnterPhase 3, RestartSystemPods, EnterPhase 4, EnterPhase 5, EnterPhase 0"},
		{"killed before the switch, it begins again", with(rotating(talosCA), inPhase(talosCA, snapshot.AllTrust)),
			steps("EnterPhase 1", cp, worker, "EnterPhase 2", worker, switched, dropOfTalos)},
		{"killed in the switch", with(rotating(kubernetesCA), inPhase(kubernetesCA, snapshot.Switched), awaitsAuthority(kubernetesCA, w1)), steps("RestartSystemPods", worker, dropOfKubernetes)},
		{"killed at the very end", with(rotating(kubernetesCA), inPhase(kubernetesCA, snapshot.AllDrop)), "EnterPhase 0"},
		{"a node refuses the new authority", with(rotating(talosCA), refuses(w1)), steps(trust, "STOP new_authority_refused w1")},
		{"an API server does", with(rotating(kubernetesCA), servesAPI, refuses(cp1), refuses(w1)), steps(trust, "STOP new_authority_refused cp1")},
		{"a node goes down between two phases", with(rotating(talosCA), after(cp, off(w1))), steps("EnterPhase 1", cp, "STOP rotation_held_up (w1 unreachable)")},
		{"a node does not take its config", with(rotating(talosCA), ignored(worker)), steps(trust, "STOP missed_phase w1")},
		{"a kubelet stops in a later phase", with(rotating(kubernetesCA), after("EnterPhase 3", func(w *world) { w.machines[cp1].noHeartbeat = true })),
			steps(trust, "EnterPhase 3", cp, "STOP not_back cp1 (cp1 no heartbeat)")},
		{"the module changes meanwhile", with(rotating(talosCA), after("EnterPhase 1", resized(w1))), "EnterPhase 1, STOP apply_comes_first w1"},
		{"another run moves the state on", with(rotating(talosCA), after(cp, inPhase(talosCA, snapshot.AllTrust))), steps("EnterPhase 1", cp, "STOP state_changed")},
		{"the backup fails", with(rotating(talosCA), failing("BackUpEtcd")), "STOP failed"},

		{"no cluster", with(rotating(talosCA), newCluster), "refused: no_cluster"},
		{"a node is off", with(rotating(talosCA), off(w1)), "refused: cannot_rotate (w1 off)"},
		{"the spec has a change", with(rotating(talosCA), resized(w1)), "refused: apply_comes_first w1"},
		{"it has a new node", with(rotating(talosCA), added(w3)), "refused: apply_comes_first w3"},
		{"a patch changes the authority", with(rotating(talosCA), awaitsAuthority(talosCA, w1)), "refused: apply_comes_first w1"},
		{"the other is under way", with(rotating(talosCA), inPhase(kubernetesCA, snapshot.Switched)), "refused: other_rotation kubernetes-ca"},
	})
	verifyAll(t, warningsOf(Rotate), []scenario{
		{"of Talos's", rotating(talosCA), ""},
		{"of Kubernetes's, with one control plane", rotating(kubernetesCA), "pods keep old authority; API restarts"},
	})
	verifyAll(t, warningsOf(Apply), []scenario{{"an apply tells of one that is under way", inPhase(talosCA, snapshot.Switched), "rotation is open talos-ca"}})
}

func TestAStateFromBeforeARotationIsRefused(t *testing.T) {
	has := func(known ...string) edit {
		return func(w *world) {
			w.state.KubernetesCAs, w.machines[cp2].talos.Config.KubernetesCA = slices.Clone(known), "new"
		}
	}
	for _, command := range []Command{Apply, CheckKeys} {
		verifyAll(t, refusalsOf(command), []scenario{
			{"of Kubernetes's", has("old"), "state_has_other_keys cp2"},
			{"of Talos's", answersAs(cp2, snapshot.OtherCA), "state_has_other_keys cp2"},
			{"within one", has("new", "old"), ""},
			{"from within one that a worker has ended", with(inPhase(snapshot.TalosCA, snapshot.OneRoleDrops), func(w *world) {
				w.machines[cp1].talos.Config.AcceptsSecond, w.machines[w1].talos.Config.AcceptsSecond = nil, nil
			}), "state_has_other_keys w1"},
		})
	}
	verifyAll(t, refusalsOf(CheckKeys), []scenario{
		{"no node can tell", with(has("old"), off(cp1, cp2, cp3)), ""},
		{"a worker can", with(off(cp1, cp2, cp3), answersAs(w1, snapshot.OtherCA)), "state_has_other_keys w1"},
	})
}
