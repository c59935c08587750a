// Package rollout drives a module: it observes what exists, plans, guards the plan, and applies it
// node by node.
//
// It keeps no journal. Each run derives what is left to do from the state, Proxmox and the nodes,
// so a run that was killed is resumed by running it again. tofu is the only writer of VMs and configs.
package rollout

import (
	"context"
	"time"

	tfjson "github.com/hashicorp/terraform-json"

	"github.com/talosgen/talosgen/internal/change"
	"github.com/talosgen/talosgen/internal/cluster"
	"github.com/talosgen/talosgen/internal/kube"
	"github.com/talosgen/talosgen/internal/project"
	"github.com/talosgen/talosgen/internal/proxmox"
	"github.com/talosgen/talosgen/internal/render"
	"github.com/talosgen/talosgen/internal/tofu"
)

// Options are the user's choices for a run.
type Options struct {
	Binary        string
	BackendConfig []string
	// AllowDestroy names the nodes whose disks may be deleted.
	AllowDestroy []string
	// AllowDowntime lets a control plane restart that etcd cannot spare.
	AllowDowntime bool
	// Replace names nodes to build anew. Only names the nodes and pools that may change, if not all may.
	Replace, Only []string
	Parallelism   int
	// Timeout limits the last wait for a healthy cluster.
	Timeout time.Duration
}

// UI is the person at the other end.
type UI interface {
	// Show prints a result.
	Show(text string)
	Notef(format string, args ...any)
	Warnf(format string, args ...any)
	// Step says what a node, or the cluster when node is "", is doing now.
	Step(node, text string)
	// Confirm returns an error unless the person answers with these words.
	Confirm(ctx context.Context, question, answer string) error
}

// run is what the phases of one command share.
type run struct {
	Options
	ui      UI
	project *project.Project
	cluster *cluster.Cluster
	files   render.Files

	// How this command differs from apply. These are set before the first phase.

	// needsValues is set when the module is planned, and so needs the values of its secrets.
	needsValues bool
	// itemises shows each attribute that changes, where a named setting would otherwise stand for all.
	itemises bool
	// hurried gives up soon on whatever does not answer.
	hurried bool

	// What open and readState find.

	folder  *render.Folder
	module  *tofu.Module
	lock    []render.Edit // not made until the plan is approved
	undo    []render.Edit // takes the module back if it is not
	state   *tofu.State
	records records
	keys    keys

	// What observe finds.

	api    *proxmox.Client
	guests map[int]proxmox.Guest
	nodes  []*node
	// kubes reach Kubernetes at its recorded and its wanted endpoint, the one that last answered first.
	kubes   []*kube.Client
	kubeErr error
	// strangers are the Node objects of no node, and leftovers those of them that an interrupted run removed.
	strangers, leftovers []string

	// What is to do.

	imports []adoption
	plan    *tofu.Plan
	changes map[tofu.Address]*tfjson.ResourceChange // those of the plan that are still to do
	report  *change.Report
	// deferred are the nodes with changes that --only leaves for later.
	deferred []string
	stale    []string // manifests whose objects differ
	refusal  Refusal

	// What has been done.

	rest        *tofu.Plan // the plan that followed the nodes' steps
	applied     bool       // tofu has begun to apply something
	created     bool       // the cluster is this run's work
	snapshotted bool       // there is a snapshot of etcd from before the steps
}

// A phase is one part of a command.
type phase func(*run, context.Context) error

func newRun(p *project.Project, files render.Files, opts Options, ui UI) *run {
	return &run{Options: opts, ui: ui, project: p, cluster: p.Cluster, files: files, needsValues: true}
}

func (r *run) do(ctx context.Context, phases ...phase) error {
	for _, p := range phases {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := p(r, ctx); err != nil {
			return r.explain(err)
		}
	}
	return nil
}
