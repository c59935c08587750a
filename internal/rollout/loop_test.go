package rollout

import (
	"context"
	"errors"
	"net/netip"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/talosgen/talosgen/internal/decide"
	"github.com/talosgen/talosgen/internal/snapshot"
	"github.com/talosgen/talosgen/internal/talos"
)

// oneNode is a cluster of a single control plane, with a clock that moves only in pauses.
type oneNode struct {
	now, downUntil time.Time
	bootID         string
	lease          snapshot.Lease
	// failing names the kinds of action that fail. During the one of cancelIn, the user presses Ctrl-C.
	failing  []string
	cancelIn string
	cancel   func()

	done    []string
	pauses  []time.Duration
	decided []time.Time
	looks   int
}

var nodeAddress = netip.MustParseAddr("192.0.2.11")

func (c *oneNode) loop() *Loop {
	c.now, c.bootID = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC), "boot"
	return &Loop{
		Observer: c, Executor: c, Clock: c, Witness: c,
		Snapshot: snapshot.New(snapshot.Spec{
			Name: "home", NodeTimeout: time.Minute,
			Nodes: []snapshot.SpecNode{{Name: "cp", Role: talos.ControlPlane, VMName: "cp", VMID: 100, Address: nodeAddress}},
		}),
		Options: decide.Options{AllowDowntime: true, Holder: snapshot.Holder{Run: "this run", Checkout: "here"}},
	}
}

func (c *oneNode) Now() time.Time { return c.now }

func (c *oneNode) Sleep(_ context.Context, d time.Duration) {
	c.now, c.pauses = c.now.Add(d), append(c.pauses, d)
	if c.cancelIn == "a pause" {
		c.cancel()
	}
}

func (c *oneNode) Decided(s *snapshot.Snapshot, _ decide.Decision) {
	c.decided = append(c.decided, s.Now)
}

// Look answers every question, whichever was asked.
func (c *oneNode) Look(_ context.Context, s *snapshot.Snapshot, _ snapshot.Query) {
	c.looks++
	guest := snapshot.Guest{ID: 100, Name: "cp", Tagged: true}
	s.State = snapshot.Answer(s, snapshot.State{Cluster: "home", HasSecrets: true, Bootstrapped: true, Nodes: map[snapshot.NodeName]snapshot.Record{
		"cp": {VM: &snapshot.VMRecord{ID: 100, Name: "cp"}, Role: talos.ControlPlane, Configured: true, Address: nodeAddress},
	}})
	s.Guests = snapshot.Answer(s, map[int]snapshot.Guest{100: guest})
	s.VMs[100] = snapshot.Answer(s, snapshot.VM{Exists: true, Guest: guest, Running: true})
	s.Configs["cp"] = snapshot.Answer(s, snapshot.ConfigChange{})
	s.Talos["cp"] = snapshot.Answer(s, snapshot.Talos{
		Address: nodeAddress, Mode: snapshot.Ours, BootID: c.bootID, KubeletHealthy: !c.now.Before(c.downUntil),
		Etcd:   snapshot.Etcd{State: snapshot.EtcdRunning, Healthy: true, Serving: true, Members: []snapshot.Member{{Hostname: "cp"}}},
		Config: &snapshot.Config{Cluster: "home", Role: talos.ControlPlane},
	})
	s.Kubernetes = snapshot.Answer(s, map[snapshot.NodeName]snapshot.KubeNode{
		"cp": {Ready: true, BootID: c.bootID, Pods: map[snapshot.Component]snapshot.StaticPod{snapshot.APIServer: {Ready: true}}},
	})
	s.SeeLease(c.lease)
}

var errScripted = errors.New("scripted failure")

// Do refuses a context that has ended, as the real clients do.
func (c *oneNode) Do(ctx context.Context, actions decide.Do) []error {
	kind := reflect.TypeOf(actions[0]).Name()
	if ctx.Err() == nil {
		c.done = append(c.done, kind)
	}
	if kind == c.cancelIn {
		c.cancel()
	}
	switch {
	case ctx.Err() != nil:
		return []error{ctx.Err()}
	case slices.Contains(c.failing, kind):
		return []error{errScripted}
	case kind == "TakeLease":
		c.lease.Run = "this run"
	case kind == "Reboot":
		c.bootID, c.downUntil = "next boot", c.now.Add(10*time.Second)
	}
	return []error{nil}
}

func (c *oneNode) reboot(t *testing.T) error {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	c.cancel = cancel
	loop := c.loop()
	proposal, err := loop.Review(ctx, decide.RebootNodes)
	if err != nil || len(proposal.Violations) > 0 {
		t.Fatalf("got %+v and %v", proposal, err)
	}
	return loop.CarryOut(ctx, decide.RebootNodes, proposal)
}

func TestHowARunEnds(t *testing.T) {
	const drained = "TakeLease BackUpEtcd Cordon Drain "
	for name, c := range map[string]struct {
		cluster      oneNode
		done, ending string
	}{
		"well":                               {oneNode{}, drained + "RenewLease Reboot Uncordon ReleaseLease", "well"},
		"well, but for the release":          {oneNode{failing: []string{"ReleaseLease"}}, drained + "RenewLease Reboot Uncordon ReleaseLease", "well"},
		"at a failure":                       {oneNode{failing: []string{"Drain"}}, drained + "Uncordon ReleaseLease", "stopped"},
		"at a failure that cannot be undone": {oneNode{failing: []string{"Drain", "Uncordon"}}, drained + "Uncordon ReleaseLease", "stopped, and Uncordon failed"},
		"with a Lease that it may have":      {oneNode{failing: []string{"TakeLease"}}, "TakeLease TakeLease TakeLease ReleaseLease", "stopped"},
		"at Ctrl-C in the drain":             {oneNode{cancelIn: "Drain"}, drained + "Uncordon ReleaseLease", "cancelled"},
		"at Ctrl-C while the node is down":   {oneNode{cancelIn: "a pause"}, drained + "RenewLease Reboot ReleaseLease", "cancelled"},
		"at Ctrl-C before it has the Lease":  {oneNode{cancelIn: "a pause", lease: snapshot.Lease{Holder: snapshot.Holder{Run: "other"}}}, "", "cancelled"},
	} {
		t.Run(name, func(t *testing.T) {
			if got := endingOf(c.cluster.reboot(t)); got != c.ending {
				t.Errorf("it ends %s, want %s", got, c.ending)
			}
			if got := strings.Join(c.cluster.done, " "); got != c.done {
				t.Errorf("\n got: %s\nwant: %s", got, c.done)
			}
		})
	}
}

func endingOf(err error) string {
	stop, stopped := errors.AsType[*StopError](err)
	switch {
	case err == nil:
		return "well"
	case errors.Is(err, context.Canceled):
		return "cancelled"
	case !stopped || len(stop.Failed) != 1 || !errors.Is(stop.Failed[0].Err, errScripted):
		return err.Error()
	case len(stop.NotUndone) > 0:
		return "stopped, and " + reflect.TypeOf(stop.NotUndone[0].Action).Name() + " failed"
	}
	return "stopped"
}

func TestPausesGrowWithinBounds(t *testing.T) {
	var c oneNode
	if err := c.reboot(t); err != nil {
		t.Fatal(err)
	}
	if len(c.pauses) == 0 || c.pauses[0] != shortestPause || slices.Max(c.pauses) != longestPause || !slices.IsSorted(c.pauses) {
		t.Errorf("got %v, want them to grow from %v to %v", c.pauses, shortestPause, longestPause)
	}
}

func TestNoTwoDecisionsShareATime(t *testing.T) {
	var c oneNode
	if err := c.reboot(t); err != nil {
		t.Fatal(err)
	}
	if !slices.IsSortedFunc(c.decided, time.Time.Compare) || len(slices.Compact(slices.Clone(c.decided))) != len(c.decided) || len(c.decided) == 0 {
		t.Errorf("got %v", c.decided)
	}
}

func TestAReviewOnlyLooks(t *testing.T) {
	var c oneNode
	proposal, err := c.loop().Review(t.Context(), decide.RebootNodes)
	if err != nil || len(proposal.Jobs) != 1 || len(c.done)+len(c.pauses) > 0 {
		t.Errorf("got %+v and %v, after the actions %v and the pauses %v", proposal, err, c.done, c.pauses)
	}
}

func TestACancelledReviewProposesNothing(t *testing.T) {
	var c oneNode
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if proposal, err := c.loop().Review(ctx, decide.RebootNodes); proposal != nil || !errors.Is(err, context.Canceled) || c.looks > 0 {
		t.Errorf("got %+v and %v, after %d looks", proposal, err, c.looks)
	}
}
