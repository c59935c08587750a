package rollout

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/talosgen/talosgen/internal/kube"
)

// change does the jobs of nodes that keep their VMs, with as few restarts as they need. Only a
// Talos upgrade and new hardware cannot share one: the upgrade reboots within the running VM.
func (r *run) change(ctx context.Context, nodes []*node) error {
	if err := together(nodes, func(n *node) error { return r.reconsider(ctx, n) }); err != nil {
		return err
	}
	if i := slices.IndexFunc(nodes, func(n *node) bool { return n.fate != kept }); i >= 0 {
		return fmt.Errorf("%s has lost its config since the plan: run apply again to see the new one", nodes[i].name)
	}
	// Only the manifests, which come last, may make a node Ready that was not.
	excused := filter(nodes, func(n *node) bool { return n.isLive() && !n.isHeld() && r.problem(n) == notReady })
	shaken := filter(nodes, func(n *node) bool { return n.disturbs && !n.restarts() })
	if err := r.vacate(ctx, filter(nodes, func(n *node) bool { return n.restarts() || n.detaches })); err != nil {
		return err
	}
	// The upgrade's reboot can bring a config into force, if the old Talos takes it. Otherwise Talos
	// goes first, since it refuses a Kubernetes that is too new for it.
	if err := r.upgrade(ctx, filter(nodes, func(n *node) bool {
		return n.upgrade && (!n.reboot || n.powerCycle || n.objection != nil || r.getsFirstConfig(n))
	})); err != nil {
		return err
	}
	for _, part := range []func(context.Context, []*node) error{r.configure, r.changeVMs, r.upgrade, r.reboot, r.register} {
		if err := part(ctx, nodes); err != nil {
			return err
		}
	}
	if err := r.comeBack(ctx, nodes, func(n *node) string {
		if slices.Contains(excused, n) {
			return r.problemButReady(n)
		}
		return r.problem(n)
	}); err != nil {
		return err
	}
	if err := r.awaitHeartbeats(ctx, shaken); err != nil {
		return err
	}
	return r.release(ctx, nodes)
}

// awaitHeartbeats makes sure that nodes have survived a change, since a Node looks healthy for a
// while after its kubelet or its network has gone. The first beat may be from before the change took hold.
func (r *run) awaitHeartbeats(ctx context.Context, nodes []*node) error {
	beats := map[*node][]time.Time{}
	return r.comeBack(ctx, nodes, func(n *node) string {
		if beat, err := r.kube().Heartbeat(ctx, n.name); err == nil && !slices.ContainsFunc(beats[n], beat.Equal) {
			beats[n] = append(beats[n], beat)
		}
		if len(beats[n]) < 3 {
			return "has not shown that its kubelet still works"
		}
		return r.problemButReady(n)
	})
}

func (r *run) register(ctx context.Context, nodes []*node) error {
	return together(filter(nodes, func(n *node) bool { return n.register }), func(n *node) error {
		r.ui.Step(n.name, "restarting the kubelet")
		if err := r.talos(n).RestartKubelet(ctx); err != nil {
			return fmt.Errorf("cannot restart the kubelet of %s: %w. Run apply again", n.name, err)
		}
		return nil
	})
}

// configure sends the new configs while the nodes are up, so that the provider's dry run gets an
// answer, and stages those that need a reboot.
func (r *run) configure(ctx context.Context, nodes []*node) error {
	nodes = filter(nodes, func(n *node) bool { return n.configure })
	s := stepOf(nodes, configParts)
	restarting := map[*node]map[string]kube.StaticPod{}
	for _, n := range nodes {
		if n.resend {
			s.replace = append(s.replace, currentResource.Instance(n.name))
		}
		// Before the config, which is all that remembers the old taints.
		if !slices.Equal(n.oldTaints, n.newTaints) {
			if err := r.kube().SwapTaints(ctx, n.name, n.oldTaints, n.newTaints); err != nil {
				return fmt.Errorf("cannot change the taints of %s: %w", n.name, err)
			}
		}
		restarting[n] = n.podsThatRestart()
	}
	rebooting := filter(nodes, func(n *node) bool { return n.reboot && r.getsFirstConfig(n) })
	if err := r.take(ctx, s); err != nil {
		return err
	}
	for _, n := range nodes {
		n.configure, n.reboot = false, n.reboot && !slices.Contains(rebooting, n)
	}
	if err := r.restart(ctx, rebooting, func(*node) error { return nil }); err != nil {
		return err
	}
	// A component still looks healthy in the seconds before Talos restarts it.
	for n, pods := range restarting {
		for name, old := range pods {
			r.allow(ctx, fmt.Sprintf("%s to restart its %s", n.name, name), func() bool {
				r.look(ctx, nil, n.name)
				return r.kubeErr != nil || n.object == nil || n.object.Pods[name].UID != old.UID
			})
		}
	}
	return nil
}

// getsFirstConfig holds for a node that the state has sent none, such as an adopted one. That config
// is never staged: if it needs a reboot, the node does that at once.
func (r *run) getsFirstConfig(n *node) bool {
	return r.planned(initialResource.Instance(n.name)) != nil
}

func (n *node) podsThatRestart() map[string]kube.StaticPod {
	pods := map[string]kube.StaticPod{}
	if n.object == nil || n.status.Config == nil || n.restarts() {
		return pods
	}
	for _, c := range components(n.status.Config) {
		if pod, ok := n.object.Pods[c.name]; ok && slices.ContainsFunc(n.fields, func(path string) bool { return strings.HasPrefix(path, c.section) }) {
			pods[c.name] = pod
		}
	}
	return pods
}

// changeVMs has tofu change the VMs, and start those that had to be off for it.
func (r *run) changeVMs(ctx context.Context, nodes []*node) error {
	nodes = filter(nodes, func(n *node) bool { return n.vm || n.powerCycle })
	if err := together(nodes, func(n *node) error {
		if err := r.awaitVolumes(ctx, n, 0); err != nil || !n.powerCycle {
			return err
		}
		n.reboot = false
		return r.shutDown(ctx, n)
	}); err != nil {
		return err
	}
	s := stepOf(nodes, vmParts)
	s.starts = true
	if err := r.take(ctx, s); err != nil {
		return err
	}
	for _, n := range nodes {
		n.guest.Host, n.running = n.want.Host, true
	}
	return nil
}
